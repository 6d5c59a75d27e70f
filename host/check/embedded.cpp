// The sections in which nvcc and berth-compile leave GPU code.
#include "check/collector.h"
#include "formats/elf.h"
#include "loading/manifest.h"

#include <set>

namespace berth::checking {
namespace {

// What a program hands to the CUDA runtime for each module, as in the toolkit's fatbinary_section.h.
struct Wrapper {
  uint32_t magic, version;
  uint64_t fatbin, link_inputs;
};
constexpr uint32_t wrapper_of_linked_code = 2;

// The addresses of the fatbins that the device linker made.
std::set<uint64_t> linked_fatbins(const Elf &elf) {
  std::set<uint64_t> addresses;
  const auto section = std::ranges::find(elf.sections, ".nvFatBinSegment", &Elf::Section::name);
  if (section == elf.sections.end()) return addresses;
  // GNU ld also writes a pointer's value in its place, and LLVM's linker does not.
  const std::map<uint64_t, uint64_t> relocations = elf.relocations_in(*section);
  for (size_t offset = 0; offset + sizeof(Wrapper) <= section->bytes.size(); offset += sizeof(Wrapper)) {
    const auto wrapper = read<Wrapper>(section->bytes, offset);
    const auto relocated = relocations.find(section->address + offset + offsetof(Wrapper, fatbin));
    if (wrapper.version == wrapper_of_linked_code)
      addresses.insert(relocated != relocations.end() ? relocated->second : wrapper.fatbin);
  }
  return addresses;
}

void add_cuda_sections(Collector &collector, const Elf &elf) {
  Contents &contents = collector.contents;
  // The inputs of the device linker stay in a program beside its output.
  const bool is_linked = elf.header.e_type != ET_REL && elf.section(".nv_fatbin") && elf.section("__nv_relfatbin");
  const std::set<uint64_t> linked = is_linked ? linked_fatbins(elf) : std::set<uint64_t>();
  for (const Elf::Section &section : elf.sections) {
    if (section.name == "__nv_relfatbin")
      collector.add_fatbins(section.bytes, is_linked ? contents.link_inputs : contents.modules);
    if (section.name == ".nv_fatbin")
      collector.add_fatbins(section.bytes, contents.modules, [&](Module &module, size_t offset) {
        module.is_relinkable = linked.contains(section.address + offset);
      });
  }
}

void add_kernels(Collector &collector, const Manifest &manifest) {
  collector.count_images(manifest.images.size());
  std::map<std::string_view, Module> modules;
  for (const Signature &kernel : manifest.kernels) modules[kernel.name] = {kernel.name, {}, kernel};
  bool has_gpu_code = false;
  for (const Image &image : manifest.images) {
    if (image.function) continue;
    has_gpu_code = true;
    Module &module = modules[image.kernel];
    about(concat("the ", image.name(), " of ", image.kernel),
          [&] { module.images.push_back({image, inspect(*module.signature, image), image.bytes.size()}); });
  }
  if (!has_gpu_code) return;
  for (auto &[name, module] : modules) collector.contents.modules.push_back(std::move(module));
}

// A program that links several packs has their manifests in one section.
void add_manifests(Collector &collector, Bytes section) {
  for (size_t offset = 0; (offset = section.find_first_not_of('\0', offset)) != Bytes::npos;) {
    add_kernels(collector, Manifest::read(section.substr(offset)));
    const auto header = read<berth_manifest_header>(section, offset);
    offset += sizeof header + header.text_size + header.payload_size;
  }
}

} // namespace

const char *add_elf(Collector &collector, Bytes bytes) {
  const Elf elf(bytes);
  std::vector<Module> &modules = collector.contents.modules;
  const auto before = static_cast<ptrdiff_t>(modules.size());
  add_cuda_sections(collector, elf);
  const std::optional<Bytes> manifests = elf.section(BERTH_MANIFEST_SECTION);
  if (manifests) add_manifests(collector, *manifests);
  if (std::all_of(modules.begin() + before, modules.end(), std::mem_fn(&Module::is_empty))) {
    modules.erase(modules.begin() + before, modules.end()); // The search finds these again.
    add_loose_images(collector, bytes);
  }
  if (elf.header.e_type == ET_REL) return "object";
  if (elf.header.e_type != ET_DYN || elf.section(".interp")) return "executable";
  return manifests ? "Berth plugin" : "shared library";
}

} // namespace berth::checking
