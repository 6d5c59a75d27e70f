// NVIDIA does not document this format. A layout that has not been seen is "unknown", never a rejection.
#include "formats/elf.h"
#include "formats/facts.h"
#include "signature/words.h"

#include <algorithm>

namespace berth {
namespace {

constexpr uint16_t machine_cuda = 190;
constexpr unsigned char kernel_symbol = 0x10;
constexpr uint8_t arch_specific = 0x09, launch_bounds = 0x05, required_group = 0x10, parameter = 0x17,
                  large_parameter = 0x45;

// The .nv.info and .nv.compat sections are records: format, attribute, 16-bit value, and for format 4 a
// payload of that many bytes.
template <class Visit> void for_each_record(Bytes section, Visit &&visit) {
  for (size_t offset = 0; offset < section.size();) {
    const auto value = read<uint16_t>(section, offset + 2);
    const Bytes payload = part(section, offset + 4, read<uint8_t>(section, offset) == 4 ? value : 0);
    visit(read<uint8_t>(section, offset + 1), value, payload);
    offset += 4 + payload.size();
  }
}

void read_target(const Elf &elf, ImageFacts &facts) {
  const uint32_t flags = elf.header.e_flags;
  const unsigned layout = elf.header.e_ident[EI_ABIVERSION];
  uint32_t toolkit = 0; // 10 * major + minor
  if (layout == 7) {
    facts.target = concat("sm_", flags & 0xFF, (flags & 0x800) != 0 ? "a" : "");
    toolkit = elf.header.e_version;
  } else if (layout == 8) {
    // nvcc 13.0 marks an `a` target in .nv.compat, and not in the header.
    bool specific = (flags & 0x8) != 0;
    for_each_record(elf.section(".nv.compat").value_or(Bytes()), [&](uint8_t attribute, uint16_t value, Bytes) {
      specific = specific || (attribute == arch_specific && value != 0);
    });
    facts.target = concat("sm_", flags >> 8 & 0xFF, specific ? "a" : "");
    const Bytes note = elf.section(".note.nv.cuinfo").value_or(Bytes());
    if (note.size() >= 32) toolkit = read<uint16_t>(note, 28);
  } else {
    facts.unknown = concat("its ELF layout, version ", layout, ", is not one that Berth knows");
  }
  if (toolkit < 100 || toolkit >= 1000) return;
  facts.api_version = toolkit / 10 * 1000; // Any driver of the toolkit's major version will do.
  facts.version = concat("code from CUDA ", toolkit / 10, ".", toolkit % 10);
}

void read_parameters(Bytes info, ImageFacts &facts) {
  std::vector<Slot> slots;
  for_each_record(info, [&](uint8_t attribute, uint16_t, Bytes payload) {
    if (attribute == parameter || attribute == large_parameter) {
      const size_t position = read<uint16_t>(payload, 4);
      slots.resize(std::max(slots.size(), position + 1));
      slots[position].size = attribute == parameter ? read<uint32_t>(payload, 8) >> 18 : read<uint16_t>(payload, 8);
    } else if (attribute == launch_bounds) {
      const auto bounds = read<Size3>(payload, 0);
      facts.max_group_threads = bounds[0] * bounds[1] * bounds[2];
    } else if (attribute == required_group) {
      facts.group = read<Size3>(payload, 0);
    }
  });
  facts.slots = std::move(slots);
}

bool holds_code_or_data(const Elf::Section &section) {
  return section.name.starts_with(".text.") || section.name.starts_with(".nv.global") ||
         section.name.starts_with(".nv.constant");
}

} // namespace

bool is_cubin(Bytes bytes) {
  constexpr size_t machine = offsetof(Elf64_Ehdr, e_machine);
  return bytes.starts_with(ELFMAG) && bytes.size() >= machine + 2 && read<uint16_t>(bytes, machine) == machine_cuda;
}

ImageFacts read_cubin(Bytes bytes, Entry entry) {
  const Elf elf(bytes);
  if (!is_cubin(bytes)) damaged("it is an ELF file, but not CUDA code");
  if (entry && elf.header.e_type == ET_REL)
    throw Error(BERTH_ERROR_INCOMPATIBLE, "it is relocatable device code that has not been linked",
                "build it without -rdc");
  ImageFacts facts;
  read_target(elf, facts);
  if (!facts.unknown.empty()) return facts;
  const std::vector<std::string_view> kernels = elf.functions(kernel_symbol);
  if (!kernels.empty()) facts.first_entry = kernels[0];
  facts.is_empty = kernels.empty() && std::ranges::none_of(elf.sections, holds_code_or_data);
  if (!entry) return facts;
  if (!std::ranges::contains(kernels, *entry)) no_such_entry(*entry, kernels);
  if (const auto info = elf.section(concat(".nv.info.", *entry))) read_parameters(*info, facts);
  return facts;
}

} // namespace berth
