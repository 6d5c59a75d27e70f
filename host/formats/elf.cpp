#include "formats/elf.h"

namespace berth {

Elf::Elf(Bytes bytes) {
  if (bytes.empty()) damaged("it is empty");
  if (!bytes.starts_with(ELFMAG)) damaged("it is not an ELF file");
  if (read<uint8_t>(bytes, EI_CLASS) != ELFCLASS64 || read<uint8_t>(bytes, EI_DATA) != ELFDATA2LSB)
    damaged("it was built for another processor architecture (not 64-bit little-endian)");
  header = read<Elf64_Ehdr>(bytes, 0);

  // dlopen raises SIGBUS on a segment that the file is too short to hold.
  const Bytes segments = part(bytes, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
  for (size_t i = 0; i < header.e_phnum; ++i) {
    const auto segment = read<Elf64_Phdr>(segments, i * sizeof(Elf64_Phdr));
    part(bytes, segment.p_offset, segment.p_filesz);
  }

  if (header.e_shnum == 0) return;
  const Bytes table = part(bytes, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  const auto entry = [&](size_t i) { return read<Elf64_Shdr>(table, i * sizeof(Elf64_Shdr)); };
  const auto content = [&](const Elf64_Shdr &section) {
    // A cubin gives some sections of device memory a type of its own, and no bytes in the file.
    const bool is_memory = section.sh_type >= SHT_LOPROC && (section.sh_flags & SHF_WRITE) != 0;
    return section.sh_type == SHT_NOBITS || is_memory ? Bytes() : part(bytes, section.sh_offset, section.sh_size);
  };
  const Bytes names = content(entry(header.e_shstrndx));
  for (size_t i = 0; i < header.e_shnum; ++i)
    sections_.push_back({read_string(names, entry(i).sh_name), content(entry(i))});
}

std::optional<Bytes> Elf::section(std::string_view name) const {
  for (const Section &section : sections_)
    if (section.name == name) return section.bytes;
  return std::nullopt;
}

std::vector<std::string_view> Elf::functions(unsigned char other_bits) const {
  const Bytes symbols = section(".symtab").value_or(Bytes());
  const Bytes names = section(".strtab").value_or(Bytes());
  std::vector<std::string_view> found;
  for (size_t offset = 0; offset < symbols.size(); offset += sizeof(Elf64_Sym)) {
    const auto symbol = read<Elf64_Sym>(symbols, offset);
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && (symbol.st_other & other_bits) == other_bits)
      found.push_back(read_string(names, symbol.st_name));
  }
  return found;
}

} // namespace berth
