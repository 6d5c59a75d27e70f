// The sections of a 64-bit little-endian ELF file: a plugin, or a cubin.
#pragma once

#include "formats/bytes.h"

#include <elf.h>

#include <optional>
#include <vector>

namespace berth {

class Elf {
public:
  // Throws ERROR_INCOMPATIBLE unless every header, section and segment lies within `bytes`.
  explicit Elf(Bytes bytes);

  std::optional<Bytes> section(std::string_view name) const;
  // The functions in the symbol table whose st_other has all of these bits.
  std::vector<std::string_view> functions(unsigned char other_bits) const;

  Elf64_Ehdr header{};

private:
  struct Section {
    std::string_view name;
    Bytes bytes;
  };
  std::vector<Section> sections_;
};

} // namespace berth
