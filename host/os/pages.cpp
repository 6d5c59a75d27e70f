#include "os/pages.h"

#include "os/file.h"

#include <berth/sdk/error.hpp>

#include <sys/mman.h>
#include <unistd.h>

namespace berth::os {

sdk::Owner<char *> map_pages(uint64_t bytes, bool wants_huge) {
  void *const address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (address == MAP_FAILED)
    throw Error(BERTH_ERROR_OUT_OF_MEMORY,
                concat(bytes, " bytes of host memory cannot be had: ", describe_errno(errno)));
  if (bytes >= 4 << 20) madvise(address, bytes, wants_huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  return {static_cast<char *>(address), [bytes](char *owned) { munmap(owned, bytes); }};
}

uint64_t physical_memory() { return static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)); }

} // namespace berth::os
