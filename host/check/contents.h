// The GPU code in a file that Berth may not have built.
#pragma once

#include "formats/fatbin.h"
#include "matching/image.h"
#include "os/file.h"

#include <algorithm>
#include <functional>
#include <list>

namespace berth::checking {

inline constexpr uint64_t max_ptx_bytes = 256 << 20, max_source_bytes = 16 << 20;
inline constexpr size_t max_images = 200'000;
// A file whose images take no more than this has them all decompressed and read. In others, the headers must do.
inline constexpr uint64_t max_opened_bytes = 8 << 20;

struct FoundImage {
  // Reads the image itself, if only its header has been. Throws ERROR_INCOMPATIBLE.
  void open(uint64_t &budget);

  Image image; // Its format, and what else names it.
  ImageFacts facts;
  uint64_t size = 0;
  std::string_view compression = {};
  std::optional<FatbinEntry> unopened = {};
};

// Images that stand in for one another, of which a device needs one: a fatbin, or a kernel of a plugin.
struct Module {
  // nvcc gives such a module to every program, and to each source file without a kernel.
  bool is_empty() const;
  // Linking drops the names of source files, and then a kernel's is all by which a user can find the module. It is
  // taken from an image that is open, or else from the smallest, if that is within `budget`.
  void name_after_kernel(uint64_t &budget);

  std::string name;
  std::vector<FoundImage> images = {};
  std::optional<Signature> signature = {}; // Of a plugin's kernel.
  bool is_fatbin = false;                  // The driver chooses among its images, and not the program.
  // It was linked from the file's link_inputs, and the driver links them afresh if none of its own images fits.
  bool is_relinkable = false;
};

using Files = std::list<os::MappedFile>;

// Adds it to `files`. Throws ERROR_NOT_FOUND with the cause.
Bytes map_file(Files &files, const std::filesystem::path &path);

struct Contents {
  // The formats of the images, each once.
  std::vector<std::string> formats() const;

  std::string kind; // "shared library"
  std::string warning;
  std::vector<Module> modules;
  std::vector<Module> link_inputs;
  Files members;                      // Of a thin archive.
  uint64_t budget = max_fatbin_bytes; // What may still be decompressed.
};

// `bytes` must outlive the result. `path` may be empty; a thin archive's members are found from it. Throws
// ERROR_ABSENT if there is no GPU code, and ERROR_INCOMPATIBLE if the file is damaged or past a limit.
Contents read_contents(Bytes bytes, const std::filesystem::path &path);

} // namespace berth::checking
