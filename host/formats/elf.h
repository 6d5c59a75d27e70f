// The sections of a 64-bit little-endian ELF file: a plugin, a cubin, or a program that embeds them.
#pragma once

#include "formats/bytes.h"

#include <elf.h>

#include <functional>
#include <map>
#include <optional>
#include <vector>

namespace berth {

class Elf {
public:
  struct Section {
    std::string_view name;
    Bytes bytes;
    uint64_t address;
  };

  // Throws ERROR_INCOMPATIBLE unless every header, section and segment lies within `bytes`.
  explicit Elf(Bytes bytes);

  std::optional<Bytes> section(std::string_view name) const;
  // The names of the wanted entries of the symbol table; and of its functions whose st_other has all of these bits.
  std::vector<std::string_view> symbols(const std::function<bool(const Elf64_Sym &)> &is_wanted) const;
  std::vector<std::string_view> functions(unsigned char other_bits) const;
  // What the loader's relocations put at each of the section's addresses, for a file that is loaded at 0.
  std::map<uint64_t, uint64_t> relocations_in(const Section &section) const;

  Elf64_Ehdr header{};
  std::vector<Section> sections;
  uint64_t size = 0; // Up to the end of its last part. Other bytes may follow.
};

} // namespace berth
