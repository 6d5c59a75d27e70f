#include "formats/elf.h"

namespace berth {

Elf::Elf(Bytes bytes) {
  if (bytes.empty()) damaged("it is empty");
  if (!bytes.starts_with(ELFMAG)) damaged("it is not an ELF file");
  if (read<uint8_t>(bytes, EI_CLASS) != ELFCLASS64 || read<uint8_t>(bytes, EI_DATA) != ELFDATA2LSB)
    damaged("it was built for another processor architecture (not 64-bit little-endian)");
  const auto claim = [&](uint64_t offset, uint64_t length) {
    const Bytes claimed = part(bytes, offset, length);
    size = std::max(size, offset + length);
    return claimed;
  };
  header = read<Elf64_Ehdr>(claim(0, sizeof header), 0);

  // dlopen raises SIGBUS on a segment that the file is too short to hold.
  const Bytes segments = claim(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
  for (size_t i = 0; i < header.e_phnum; ++i) {
    const auto segment = read<Elf64_Phdr>(segments, i * sizeof(Elf64_Phdr));
    if (segment.p_filesz != 0) claim(segment.p_offset, segment.p_filesz);
  }

  if (header.e_shoff == 0) return;
  // A number that is too large for the header stands in the first section's entry.
  const auto first = read<Elf64_Shdr>(bytes, header.e_shoff);
  const uint64_t count = header.e_shnum != 0 ? header.e_shnum : std::min<uint64_t>(first.sh_size, UINT32_MAX);
  const Bytes table = claim(header.e_shoff, count * sizeof(Elf64_Shdr));
  const auto entry = [&](size_t i) { return read<Elf64_Shdr>(table, i * sizeof(Elf64_Shdr)); };
  const auto content = [&](const Elf64_Shdr &section) {
    // A cubin gives some sections of device memory a type of its own, and no bytes in the file.
    const bool is_memory = section.sh_type >= SHT_LOPROC && (section.sh_flags & SHF_WRITE) != 0;
    return section.sh_type == SHT_NOBITS || is_memory ? Bytes() : claim(section.sh_offset, section.sh_size);
  };
  if (count == 0 || header.e_shstrndx == SHN_UNDEF) return;
  const Bytes names = content(entry(header.e_shstrndx == SHN_XINDEX ? first.sh_link : header.e_shstrndx));
  for (size_t i = 0; i < count; ++i) {
    const Elf64_Shdr section = entry(i);
    sections.push_back({read_string(names, section.sh_name), content(section), section.sh_addr});
  }
}

std::optional<Bytes> Elf::section(std::string_view name) const {
  for (const Section &section : sections)
    if (section.name == name) return section.bytes;
  return std::nullopt;
}

std::vector<std::string_view> Elf::functions(unsigned char other_bits) const {
  return symbols([=](const Elf64_Sym &symbol) {
    return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && (symbol.st_other & other_bits) == other_bits;
  });
}

std::vector<std::string_view> Elf::symbols(const std::function<bool(const Elf64_Sym &)> &is_wanted) const {
  const Bytes table = section(".symtab").value_or(Bytes());
  const Bytes names = section(".strtab").value_or(Bytes());
  std::vector<std::string_view> found;
  for (size_t offset = 0; offset < table.size(); offset += sizeof(Elf64_Sym)) {
    const auto symbol = read<Elf64_Sym>(table, offset);
    if (is_wanted(symbol)) found.push_back(read_string(names, symbol.st_name));
  }
  return found;
}

std::map<uint64_t, uint64_t> Elf::relocations_in(const Section &target) const {
  const Bytes table = section(".rela.dyn").value_or(Bytes());
  std::map<uint64_t, uint64_t> found;
  for (size_t offset = 0; offset < table.size(); offset += sizeof(Elf64_Rela)) {
    const auto relocation = read<Elf64_Rela>(table, offset);
    if (relocation.r_offset - target.address < target.bytes.size())
      found[relocation.r_offset] = static_cast<uint64_t>(relocation.r_addend);
  }
  return found;
}

} // namespace berth
