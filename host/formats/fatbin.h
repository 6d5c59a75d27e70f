// A CUDA fatbin is a container of cubins and PTX. Berth opens it, so that each is matched on its own.
#pragma once

#include "formats/bytes.h"

#include <string>
#include <vector>

namespace berth {

// The most that the images of one fatbin may take once they are decompressed.
inline constexpr uint64_t max_fatbin_bytes = uint64_t{1} << 30;

struct FatbinImage {
  std::string format; // "cubin" or "ptx"
  std::string bytes;
};

// Throws ERROR_INCOMPATIBLE if it is damaged. Entries that no driver can load, such as LTO IR, are left out.
std::vector<FatbinImage> unpack_fatbin(Bytes bytes);

} // namespace berth
