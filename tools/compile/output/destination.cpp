#include "output/destination.h"

#include "os/file.h"
#include "os/process.h"

#include <berth/sdk/error.hpp>

#include <fstream>
#include <map>

namespace berth::compile {
namespace fs = std::filesystem;
namespace {

// Unlike weakly_canonical alone, it follows a link to a file that is not there yet.
fs::path real_path(const fs::path &path) {
  const fs::path real = fs::weakly_canonical(fs::absolute(path));
  return fs::is_symlink(real) ? real_path(real.parent_path() / fs::read_symlink(real)) : real;
}

} // namespace

void check_destinations(const std::vector<std::string> &outputs, const std::set<std::string> &inputs) {
  std::map<fs::path, std::string> taken;
  for (const std::string &input : inputs) taken.emplace(real_path(input), input);
  for (const std::string &output : outputs) {
    if (output.empty() || fs::is_other(output)) continue;
    if (const auto [holder, is_free] = taken.emplace(real_path(output), output); !is_free)
      throw Error(BERTH_ERROR_ARGUMENT, concat("writing ", output, " would overwrite ", holder->second),
                  "give each output a name of its own");
  }
}

void write_destination(const std::string &path, std::string_view bytes) {
  // /dev/stdout may lead to a regular file, which the shell has open.
  if (!fs::is_other(path) && !path.starts_with("/dev/std") && !path.starts_with("/dev/fd/"))
    return os::replace_file(fs::is_symlink(path) ? real_path(path) : fs::path(path), bytes, 0666);
  if (!(std::ofstream(path, std::ios::app) << bytes << std::flush))
    throw Error(BERTH_ERROR_ARGUMENT, concat(path, " cannot be written: ", os::describe_errno(errno)));
}

} // namespace berth::compile
