// A CUDA fatbin is a container of cubins and PTX. Berth opens it, so that each is matched on its own.
#pragma once

#include "formats/facts.h"

namespace berth {

// Its magic number, and then the version and the size of the only header that is known.
inline constexpr Bytes fatbin_start{"\x50\xED\x55\xBA\x01\x00\x10\x00", 8};

// The most that Berth decompresses for one fatbin that is registered, or for one file that is checked.
inline constexpr uint64_t max_fatbin_bytes = uint64_t{1} << 30;
inline constexpr size_t max_fatbin_entries = 4096;

// One image, as its header describes it.
struct FatbinEntry {
  // Decompresses it if need be, and takes its size from `budget`. Throws ERROR_INCOMPATIBLE.
  std::string unpack(uint64_t &budget) const;
  bool can_unpack() const { return (format == "cubin" || format == "ptx") && compression != "unknown"; }

  std::string_view format = "unknown"; // Or "cubin", "ptx", "lto-ir".
  std::string_view compression;        // "lz4", "zstd", "unknown", or empty.
  std::string_view source;             // The file that it was compiled from, if that is recorded.
  ImageFacts facts;                    // The target, and the least that the header shows it to need of a driver.
  uint32_t certain_from = 0;           // For a driver older than this, only the image itself tells.
  Bytes payload;
  uint64_t size = 0; // Once unpacked.
};

struct Fatbin {
  std::vector<FatbinEntry> entries;
  size_t size = 0; // Another fatbin may follow.
};

inline bool is_fatbin(Bytes bytes) { return bytes.starts_with(fatbin_start.substr(0, 4)); }

// Reads the headers alone. Throws ERROR_INCOMPATIBLE if they are damaged.
Fatbin read_fatbin(Bytes bytes);

struct FatbinImage {
  std::string format; // "cubin" or "ptx"
  std::string bytes;
};

// Throws ERROR_INCOMPATIBLE if it is damaged. Entries that no driver can load, such as LTO IR, are left out.
std::vector<FatbinImage> unpack_fatbin(Bytes bytes);

} // namespace berth
