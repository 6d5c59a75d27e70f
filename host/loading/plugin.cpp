#include "loading/plugin.h"

#include "formats/elf.h"
#include "matching/description.h"
#include "os/guest.h"

#include <boost/dll/shared_library.hpp>

#include <dlfcn.h>

namespace berth {
namespace {

#if defined(__x86_64__)
constexpr uint16_t this_machine = EM_X86_64;
#elif defined(__aarch64__)
constexpr uint16_t this_machine = EM_AARCH64;
#endif

Bytes find_manifest(Bytes file) {
  const Elf elf(file);
  if (elf.header.e_machine != this_machine)
    damaged(concat("it was built for another processor architecture (ELF machine ", elf.header.e_machine, ")"));
  if (elf.header.e_type != ET_DYN) damaged("it is not a shared library");
  const std::optional<Bytes> section = elf.section(BERTH_MANIFEST_SECTION);
  if (!section) damaged("it is not a Berth plugin: it has no " BERTH_MANIFEST_SECTION " section");
  return *section;
}

// Boost.DLL 1.74 to 1.81 put the loader's message in brackets, between words of their own and a wrong errno.
std::string loader_message(std::string_view text) {
  constexpr std::string_view lead = "(dlerror system message: ";
  const size_t start = text.find(lead), end = text.rfind(')');
  return std::string(start == std::string_view::npos ? text
                                                     : text.substr(start + lead.size(), end - start - lead.size()));
}

// That a pack does not load is a fault of its images, and not of the device.
berth_plugin_entry entry_of(const Plugin &pack) try { return pack.entry(); } catch (const Error &error) {
  throw Error(BERTH_ERROR_INCOMPATIBLE, concat(pack.path, ": ", error.what()), error.remedy);
}

} // namespace

Plugin::Plugin(const std::filesystem::path &file) : path(file), file_(std::make_unique<os::MappedFile>(file)) {
  manifest = Manifest::read(find_manifest(file_->bytes()));
}

Plugin::Plugin(const berth_plugin_entry *linked) : linked_(linked) {
  const berth_manifest_header *const header = read_sized(linked).manifest;
  if (header == nullptr) damaged("its entry has no manifest");
  manifest = Manifest::read(Manifest::bytes_at(header));
}

berth_plugin_entry Plugin::entry() const {
  if (linked_ != nullptr) return read_sized(linked_);
  const auto replaced = [] {
    return Error(BERTH_ERROR_ABSENT, "its file has changed since it was first read", "restart the program");
  };
  if (!file_->is_current()) throw replaced();

  const os::DriverCall call;
  if (!call.may_load_library()) throw Error(BERTH_ERROR_ABSENT, "the program is exiting");

  // Never unloaded: a driver's threads and exit handlers may outlive any use of it.
  const auto mode = static_cast<boost::dll::load_mode::type>(RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  boost::dll::shared_library library;
  try {
    library.load(path, mode);
  } catch (const std::system_error &error) {
    const bool has_remedy = manifest.backend && !manifest.backend->remedy.empty();
    throw Error(BERTH_ERROR_ABSENT, loader_message(error.what()),
                has_remedy ? manifest.backend->remedy : "install what it needs, or remove the plugin");
  }
  if (!library.has("berth_plugin"))
    throw Error(BERTH_ERROR_ABSENT, "it does not export berth_plugin", "define it with BERTH_PLUGIN_EXPORT");
  const berth_plugin_entry entry = read_sized(&library.get<const berth_plugin_entry>("berth_plugin"));
  // The loader gives back the old library if an earlier runtime loaded another file from this path.
  if (entry.manifest == nullptr ||
      !Manifest::bytes_at(entry.manifest).substr(sizeof *entry.manifest).starts_with(manifest.text))
    throw replaced();
  return entry;
}

berth_image loadable(const Image &image, const std::vector<berth_launch_arg> &parameters, const Plugin *origin) {
  berth_image source{};
  source.struct_size = sizeof source;
  source.convention = image.convention;
  source.format = image.format.c_str();
  source.entry = image.entry.c_str();
  source.bytes = image.bytes.data();
  source.size = image.bytes.size();
  source.parameters = parameters.data();
  source.parameter_count = static_cast<uint32_t>(parameters.size());
  std::ranges::copy(image.group, source.group);
  if (image.function) {
    const berth_plugin_entry entry = entry_of(*origin);
    if (*image.function >= entry.function_count) damaged("its plugin lacks the function that its manifest names");
    source.function = entry.functions[*image.function];
  }
  return source;
}

} // namespace berth
