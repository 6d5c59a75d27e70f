#include "os/mapping.h"

#include <berth/sdk/error.hpp>

#include <dlfcn.h>

#include <charconv>
#include <fstream>

namespace berth::os {

// The loader's own name for the file will not do: it is argv[0] for the program, and may be relative for a library.
std::filesystem::path file_holding(const void *address) {
  Dl_info info{};
  if (dladdr(address, &info) == 0)
    throw Error(BERTH_ERROR_ARGUMENT, "the address is not in the program or in one of its libraries",
                "pass that of a kernel, a function or a static variable");
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    uintptr_t start = 0;
    std::from_chars(line.data(), line.data() + line.size(), start, 16);
    if (const size_t path = line.find('/'); start == reinterpret_cast<uintptr_t>(info.dli_fbase) && path != line.npos)
      return line.substr(path);
  }
  return info.dli_fname;
}

} // namespace berth::os
