// Gathers the modules of one file, within the limits.
#pragma once

#include "check/contents.h"

namespace berth::checking {

class Collector {
public:
  // Fatbins that follow one another, with or without zeros between them. `added` gets each with its offset.
  template <class Added> void add_fatbins(Bytes bytes, std::vector<Module> &modules, Added &&added) {
    for (size_t offset = 0; (offset = bytes.find_first_not_of('\0', offset)) != Bytes::npos;) {
      Fatbin fatbin = read_fatbin(bytes.substr(offset));
      add_fatbin(std::move(fatbin.entries), modules);
      added(modules.back(), offset);
      offset += fatbin.size;
    }
  }
  void add_fatbins(Bytes bytes, std::vector<Module> &modules) {
    add_fatbins(bytes, modules, [](Module &, size_t) {});
  }
  void add_fatbin(std::vector<FatbinEntry> entries, std::vector<Module> &modules);
  // An image that is not in a fatbin.
  FoundImage read_image(const char *format, Bytes bytes);
  // Throws if that makes too many.
  void count_images(size_t more);
  bool is_full() const { return images_ > max_images; }

  Contents contents;
  std::string member; // The archive's member that is being read, if any.

private:
  size_t images_ = 0;
};

// An executable, a shared library or an object. Returns which.
const char *add_elf(Collector &collector, Bytes bytes);

// Looks through a binary's data for the fatbins, cubins and PTX that a program gives to the driver by itself.
void add_loose_images(Collector &collector, Bytes bytes);

} // namespace berth::checking
