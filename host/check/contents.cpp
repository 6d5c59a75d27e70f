// Tells what kind of file it is by its bytes, and hands it to that kind's reader.
#include "check/collector.h"
#include "formats/archive.h"
#include "formats/text.h"
#include "signature/words.h"

#include <elf.h>

#include <algorithm>

namespace berth::checking {
namespace {

[[noreturn]] void no_gpu_code(const std::string &cause, std::string remedy = {}) {
  throw Error(BERTH_ERROR_ABSENT, "it has no GPU code: " + cause, std::move(remedy));
}

void add_single(Collector &collector, const char *format, Bytes bytes) {
  collector.contents.modules.push_back({collector.member, {collector.read_image(format, bytes)}});
}

// Only so that one that is cut short is not taken for one with fewer modules.
void check_windows_sections(Bytes bytes) {
  const uint64_t header = read<uint32_t>(bytes, 0x3C);
  const uint64_t table = header + 24 + read<uint16_t>(bytes, header + 20);
  for (uint64_t i = 0; i < read<uint16_t>(bytes, header + 6); ++i)
    part(bytes, read<uint32_t>(bytes, table + 40 * i + 20), read<uint32_t>(bytes, table + 40 * i + 16));
}

// Returns the kind of file, or null if it is none of these.
const char *add_binary(Collector &collector, Bytes bytes) {
  const auto single = [&](const char *format, const char *kind) { return add_single(collector, format, bytes), kind; };
  if (is_cubin(bytes)) return single("cubin", "cubin");
  if (is_spirv(bytes)) return single("spirv", "SPIR-V module");
  if (bytes.starts_with(ELFMAG)) return add_elf(collector, bytes);
  if (is_fatbin(bytes)) {
    collector.add_fatbins(bytes, collector.contents.modules);
    return "fatbin";
  }
  if (!bytes.starts_with("MZ") || !bytes.substr(0, 64).contains('\0')) return nullptr;
  check_windows_sections(bytes);
  add_loose_images(collector, bytes);
  return "Windows binary";
}

void open_if_small(Contents &contents) {
  uint64_t total = 0;
  for (const Module &module : contents.modules)
    for (const FoundImage &found : module.images) total += found.size;
  if (total > max_opened_bytes) return;
  for (Module &module : contents.modules) {
    for (FoundImage &found : module.images) found.open(contents.budget);
    module.name_after_kernel(contents.budget);
  }
}

void add_member(Collector &collector, const ArchiveMember &member, const std::filesystem::path &archive) {
  collector.member = member.name;
  if (!member.bytes && archive.empty()) damaged("it is in a file of its own, as the archive is thin");
  const Bytes bytes =
      member.bytes ? *member.bytes : map_file(collector.contents.members, archive.parent_path() / member.name);
  if (add_binary(collector, bytes) == nullptr) add_loose_images(collector, bytes);
}

const char *add_text(Collector &collector, Bytes bytes, const std::filesystem::path &path) {
  const auto limit = [&](uint64_t most, const char *what) {
    if (bytes.size() > most) damaged(concat("it is larger than ", most >> 20, " MiB, the limit for ", what));
  };
  const std::string start = decode_text(bytes.substr(0, 1 << 20));
  if (is_ptx(start)) {
    limit(max_ptx_bytes, "PTX");
    add_single(collector, "ptx", decode_text(bytes));
    if (bytes[0] != start[0])
      collector.contents.warning =
          "it starts with a byte-order mark, which the driver refuses; a program that loads it "
          "without Berth needs it saved as plain ASCII";
    return "PTX file";
  }
  // Macros can hide every kernel of a source, and then only its name tells.
  const Bytes text = Bytes(start).substr(0, start.find('\0'));
  if (!is_opencl_c(text) && (path.extension() != ".cl" || text.size() != start.size())) return nullptr;
  limit(max_source_bytes, "OpenCL C");
  add_single(collector, "opencl-c", decode_text(bytes));
  return "OpenCL C source";
}

[[noreturn]] void refuse_unknown(Bytes bytes, const std::filesystem::path &path) {
  for (const Bytes start : {"PK\3\4", "\x1F\x8B", "\3757zXZ", "\x28\xB5\x2F\xFD", "BZh"})
    if (bytes.starts_with(start))
      no_gpu_code("it is a compressed file or a package", "unpack it, and check what it holds");
  if (bytes.starts_with("version https://git-lfs")) no_gpu_code("it is a Git LFS pointer", "run `git lfs pull`");
  if (std::ranges::contains(std::array{".cu", ".comp", ".berth"}, path.extension()))
    no_gpu_code("it is source that no driver loads", "compile it, and check the result");
  if (bytes.size() > 3 && bytes[0] != '\0' && bytes[1] == '\0' && bytes[2] != '\0' && bytes[3] == '\0')
    no_gpu_code("it seems to be UTF-16 without a byte-order mark", "save it as UTF-8");
  no_gpu_code("it is not a cubin, PTX, a fatbin, SPIR-V, OpenCL C, an executable, a library, an object or an archive");
}

[[noreturn]] void refuse_empty(const Contents &contents) {
  if (contents.formats() == std::vector<std::string>{"spirv"})
    throw Error(BERTH_ERROR_ABSENT,
                concat("it has no compute code: this ", contents.kind, " has no compute entry point"),
                "check a compute shader, as Berth does not judge vertex, fragment or other stages");
  no_gpu_code(
      concat("this ", contents.kind, contents.modules.empty() ? " embeds none that Berth can find" : " has no kernel"),
      contents.kind == "executable" ? "if it is in a library that the program loads, check that" : "");
}

} // namespace

Bytes map_file(Files &files, const std::filesystem::path &path) try {
  return files.emplace_back(path).bytes();
} catch (const Error &error) {
  throw Error(BERTH_ERROR_NOT_FOUND, error.what());
}

std::vector<std::string> Contents::formats() const {
  std::vector<std::string> found;
  for (const Module &module : modules)
    for (const FoundImage &each : module.images)
      if (!std::ranges::contains(found, each.image.format)) found.push_back(each.image.format);
  return found;
}

Contents read_contents(Bytes bytes, const std::filesystem::path &path) {
  if (bytes.empty()) no_gpu_code("it is empty");
  Collector collector;
  const char *kind = "archive";
  if (is_archive(bytes))
    for (const ArchiveMember &member : read_archive(bytes))
      about(concat("its member ", member.name), [&] { add_member(collector, member, path); });
  else if ((kind = add_binary(collector, bytes)) == nullptr && (kind = add_text(collector, bytes, path)) == nullptr)
    refuse_unknown(bytes, path);

  Contents &contents = collector.contents;
  contents.kind = kind;
  open_if_small(contents);
  if (std::ranges::all_of(contents.modules, &Module::is_empty)) refuse_empty(contents);
  return std::move(contents);
}

} // namespace berth::checking
