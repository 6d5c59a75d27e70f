// The rules that need no open device: the file, the entry, the instance and the devices' descriptions.
#include "../exam.h"

#include "formats/elf.h"
#include "loading/driver.h"
#include "signature/words.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cctype>

namespace berth::conform {
namespace {

constexpr uint32_t most_devices = 1024;

// Calls `visit` with each entry of a section of the plugin's file that is a table, and with the dynamic strings.
template <class Entry, class Visit> void each_in(const Exam &exam, const char *section, Visit &&visit) {
  const os::MappedFile file(exam.path);
  const Elf elf(file.bytes());
  const Bytes table = elf.section(section).value_or(Bytes()), names = elf.section(".dynstr").value_or(Bytes());
  for (size_t offset = 0; offset < table.size(); offset += sizeof(Entry)) visit(read<Entry>(table, offset), names);
}

std::vector<std::string> exports(const Exam &exam) {
  constexpr std::array linkers_own{"_init", "_fini", "_edata", "_end", "__bss_start"};
  std::vector<std::string> found;
  each_in<Elf64_Sym>(exam, ".dynsym", [&](const Elf64_Sym &symbol, Bytes names) {
    const std::string_view name = read_string(names, symbol.st_name);
    if (symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS && ELF64_ST_BIND(symbol.st_info) != STB_LOCAL &&
        !std::ranges::contains(linkers_own, name))
      found.emplace_back(name);
  });
  return found;
}

void file_section(Exam &exam) {
  const os::MappedFile file(exam.path);
  const Bytes manifest = Elf(file.bytes()).section(BERTH_MANIFEST_SECTION).value_or(Bytes());
  require(manifest.size() >= sizeof(berth_manifest_header) && read<uint64_t>(manifest, 0) == BERTH_MANIFEST_MAGIC,
          "it has no " BERTH_MANIFEST_SECTION " section that starts with a manifest; write one with BERTH_MANIFEST");
}

void file_version(Exam &exam) {
  const os::MappedFile file(exam.path);
  const Bytes manifest = Elf(file.bytes()).section(BERTH_MANIFEST_SECTION).value_or(Bytes());
  const auto header = read<berth_manifest_header>(manifest, 0);
  if (header.abi_major != BERTH_ABI_MAJOR) Manifest::read(manifest); // For the host's own words.
  exam.note = concat("ABI ", header.abi_major, ".", header.abi_minor);
}

void file_manifest(Exam &exam) {
  const Manifest &manifest = exam.plugin().manifest;
  for (const Image &image : manifest.images)
    about(concat("the ", image.name(), " of ", image.kernel),
          [&] { inspect(*std::ranges::find(manifest.kernels, image.kernel, &Signature::name), image); });
}

void file_exports(Exam &exam) {
  std::vector<std::string> others = exports(exam);
  std::erase(others, "berth_plugin");
  if (others.empty()) return;
  fail("it also exports ", others[0], others.size() > 1 ? concat(" and ", others.size() - 1, " more") : "",
       "; link it with the flags of `pkg-config --libs berth-plugin`");
}

void file_links(Exam &exam) {
  each_in<Elf64_Dyn>(exam, ".dynamic", [](const Elf64_Dyn &entry, Bytes names) {
    require(entry.d_tag != DT_NEEDED || !read_string(names, entry.d_un.d_val).starts_with("libberth.so"),
            "it links libberth, which a worker process does not have; use berth-plugin, not berth, in pkg-config");
  });
}

void require_size(const char *name, uint32_t size, size_t least, size_t ours, bool is_later) {
  require(size >= least && size % 8 == 0 && (size <= ours || is_later), "the struct_size of its ", name, " is ", size,
          "; set it to sizeof(", name, "), which is ", ours, " in this version");
}

bool is_later(Exam &exam) { return exam.plugin().entry().manifest->abi_minor > BERTH_ABI_MINOR; }

void entry_symbol(Exam &exam) {
  require(std::ranges::contains(exports(exam), "berth_plugin"),
          "it does not export berth_plugin; define it with BERTH_PLUGIN_EXPORT");
  berth_plugin_entry entry{};
  try {
    entry = exam.plugin().entry();
  } catch (const Error &error) {
    // The loader refused it, which is normal where its driver is missing.
    if (dlopen(exam.path.c_str(), RTLD_NOW | RTLD_NOLOAD) == nullptr) throw Skip{error.with_remedy()};
    fail("its berth_plugin lacks a struct_size, or does not point to the manifest in its file");
  }
  require_size("berth_plugin_entry", entry.struct_size, offsetof(berth_plugin_entry, functions), sizeof entry,
               is_later(exam));
  for (const Image &image : exam.plugin().manifest.images) loadable(image, {}, &exam.plugin());
}

void entry_backend(Exam &exam) {
  const berth_backend *const given = exam.plugin().entry().backend;
  if (!exam.plugin().manifest.backend) {
    require(given == nullptr, "its entry has a backend, but its manifest has none");
    throw Skip{"it is a kernel pack, which `berth verify --pack` checks"};
  }
  if (given != nullptr)
    require_size("berth_backend", given->struct_size, offsetof(berth_backend, allocate), sizeof *given, is_later(exam));
  const berth_backend table = backend_of(exam.plugin());
  require(is_later(exam) || table.flags <= BERTH_BACKEND_ONE_THREAD, "its backend has the unknown flags ", table.flags);
}

size_t libraries_loaded() {
  size_t count = 0;
  dl_iterate_phdr([](dl_phdr_info *, size_t, void *sum) { return ++*static_cast<size_t *>(sum), 0; }, &count);
  return count;
}

void instance_drivers(Exam &exam) {
  const auto list = backend_of(exam.plugin()).list_drivers;
  if (list == nullptr) throw Skip{"it has no list_drivers"};
  std::vector<std::string> settings;
  const auto visit = [](void *found, const char *name, const char *setting) {
    static_cast<decltype(settings) *>(found)->emplace_back(name != nullptr && setting != nullptr ? setting : "");
  };
  const size_t before = libraries_loaded();
  ErrorBuffer error;
  berth_status status = BERTH_OK;
  const berth_status thrown = guard_plugin(&error, [&] { status = list(visit, &settings, &error); });
  if (thrown != BERTH_OK || status != BERTH_OK) about("list_drivers failed", [&] { error.raise(BERTH_ERROR_DRIVER); });
  require(libraries_loaded() == before, "list_drivers loaded a library");
  const auto is_assignment = [](const std::string &line) { return line[0] != '=' && line.contains('='); };
  for (const std::string &setting : settings)
    require(!setting.empty() && std::ranges::all_of(split(setting, "\n"), is_assignment), "list_drivers gave \"",
            setting, "\" as a setting, or no name; a setting is lines of NAME=value");
  exam.note = concat(settings.size(), " installed");
}

void instance_create(Exam &exam) {
  require(exam.subject().device_at(0) != nullptr,
          "create_instance succeeded with no device; it must fail with ERROR_ABSENT, and say why");
}

void device_list(Exam &exam) {
  Subject &subject = exam.subject();
  std::vector<std::pair<const berth_device_info *, berth_device_info>> seen;
  while (const berth_device_info *info = subject.device_at(seen.size())) {
    require(seen.size() < most_devices, "device_at never gives null; it must past the last device");
    seen.emplace_back(info, read_sized(info));
  }
  require(subject.device_at(UINT32_MAX) == nullptr, "device_at gives a device at index ", UINT32_MAX);
  for (uint32_t index = 0; index < seen.size(); ++index) {
    const berth_device_info now = read_sized(seen[index].first);
    require(std::memcmp(&now, &seen[index].second, sizeof now) == 0 && subject.device_at(index) == seen[index].first,
            "the description of device ", index, " has changed or moved; the instance must keep one for each device");
  }
}

bool is_pci_address(std::string text) {
  std::ranges::replace_if(text, [](char c) { return std::isdigit(c) != 0 || (c >= 'a' && c <= 'f'); }, '0');
  return text.ends_with("0000:00:00.0");
}

void check_description(Exam &exam, const berth_device_info *given) {
  require_size("berth_device_info", given->struct_size, offsetof(berth_device_info, target), sizeof *given,
               is_later(exam));
  const Description device = describe(given);
  const BackendManifest &manifest = *exam.plugin().manifest.backend;
  require(!device.name.empty(), "its name is empty, or did not outlive the call that made it");
  require(!split(device.formats).empty(), "its list of formats is empty, or did not outlive the call that made it");
  require(std::ranges::contains(manifest.kinds, kind_name(device.info.kind)), "its kind, ", kind_name(device.info.kind),
          ", is not among the manifest's kinds");
  for (const std::string &format : split(device.formats))
    require(std::ranges::contains(manifest.formats, format), "its format ", format,
            " is not among the manifest's formats");
  require(device.pci_address.empty() || is_pci_address(device.pci_address), "its PCI address, ", device.pci_address,
          ", is not in the form 0000:3b:00.0");

  const berth_backend &table = exam.subject().table;
  const uint32_t flags = device.info.flags;
  require(is_later(exam) || (flags < 2 * BERTH_DEVICE_SHARES_MEMORY && device.info.reserved == 0),
          "it has an unknown flag, or its reserved field is not 0");
  require(table.export_code == nullptr || !device.driver.empty(),
          "it names no driver, so the host cannot tell when its compiled code is stale");
  if ((flags & BERTH_DEVICE_IN_PLACE) != 0) return;
  require((flags & BERTH_DEVICE_PARALLEL) == 0, "it is PARALLEL, but not IN_PLACE");
  const std::pair<bool, const char *> needed[] = {{table.allocate != nullptr, "allocate"},
                                                  {table.release != nullptr, "release"},
                                                  {table.create_queue != nullptr, "create_queue"},
                                                  {table.destroy_queue != nullptr, "destroy_queue"},
                                                  {table.copy != nullptr, "copy"},
                                                  {table.record_event != nullptr, "record_event"},
                                                  {table.wait != nullptr, "wait"},
                                                  {table.destroy_event != nullptr, "destroy_event"}};
  for (const auto &[is_there, name] : needed)
    require(is_there, "it does not work in place, and the backend's ", name, " is null");
}

void device_description(Exam &exam) {
  for (uint32_t index = 0; const berth_device_info *info = exam.subject().device_at(index); ++index)
    about(concat("device ", index), [&] { check_description(exam, info); });
}

constexpr Rule rules[] = {{"file.section", file_section, true},
                          {"file.version", file_version, true},
                          {"file.manifest", file_manifest, true},
                          {"file.exports", file_exports},
                          {"file.links", file_links},
                          {"entry.symbol", entry_symbol, true},
                          {"entry.backend", entry_backend, true},
                          {"instance.drivers", instance_drivers},
                          {"instance.create", instance_create, true},
                          {"device.list", device_list, true},
                          {"device.description", device_description, true}};

} // namespace

std::span<const Rule> plugin_rules() { return rules; }

} // namespace berth::conform
