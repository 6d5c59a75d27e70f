#include "runtime/runtime.h"

#include "formats/fatbin.h"
#include "formats/text.h"
#include "loading/discovery.h"
#include "signature/words.h"

#include <algorithm>

// cpu_reference is linked in, so that there is a device even with no plugin file.
extern "C" const berth_plugin_entry berth_pack_reference;

namespace berth {
namespace {

KernelImage copy_image(const Signature &signature, const berth_image_source &source, std::string_view format,
                       Bytes bytes) {
  // NVIDIA's driver refuses PTX with a byte-order mark.
  std::string text;
  if (format == "ptx" || format == "opencl-c") bytes = text = decode_text(bytes);
  // Aligned, and followed by a NUL, as berth_image promises.
  auto storage = std::make_shared<std::vector<uint64_t>>(bytes.size() / 8 + 1);
  std::ranges::copy(bytes, reinterpret_cast<char *>(storage->data()));
  Image image;
  image.kernel = signature.name;
  image.format = format;
  image.target = source.target != nullptr ? source.target : "";
  image.entry = source.entry != nullptr ? source.entry : format == "spirv" ? "main" : signature.name;
  image.variant = "registered";
  image.features = split(source.features != nullptr ? source.features : "");
  image.priority = native_priority;
  std::ranges::copy(source.group, image.group.begin());
  std::ranges::copy(source.tile, image.tile.begin());
  image.index_bits = source.index_bits != 0 ? source.index_bits : 32;
  image.bytes = {reinterpret_cast<const char *>(storage->data()), bytes.size()};
  complete_native(signature, image);
  return {std::move(image), nullptr, std::move(storage)};
}

bool holds(const PluginRecord &record, const Plugin &plugin) {
  return record.plugin != nullptr && record.path == plugin.path && record.plugin->manifest.text == plugin.manifest.text;
}

} // namespace

Runtime::Runtime(const berth_options &options) : settings(options) {
  os::DriverCall::watch_for_exit();
  if (settings.local_rank) host.pool.share_machine(settings.local_rank->count);
  add(std::make_unique<Plugin>(&berth_pack_reference));
  for (FoundFile &file : discover(settings.plugin_path, settings.own_folder / "plugins")) {
    try {
      if (!file.problem) add(std::make_unique<Plugin>(file.path));
    } catch (const Error &error) {
      file.problem.emplace(error.code, error.what(),
                           error.remedy.empty() ? "replace the file, or remove it" : error.remedy);
    }
    if (!file.problem) continue;
    settings.log.write(BERTH_LOG_WARNING, "skipping ", file.path.string(), ": ", file.problem->with_remedy());
    plugins_.push_back({file.path.filename(), file.path, nullptr, std::move(file.problem)});
  }
  if (plugins_.size() == 1)
    settings.log.write(BERTH_LOG_WARNING, "there is no plugin in ", (settings.own_folder / "plugins").string(),
                       ", so only the slow reference can run");
}

void Runtime::check_signature(const Signature &signature) const {
  const auto known = kernels_.find(signature.name);
  if (known != kernels_.end() && !known->second.signature.same_as(signature))
    throw Error(BERTH_ERROR_INCOMPATIBLE,
                concat("it declares ", signature.text, ", but that name already means ", known->second.signature.text),
                "rename the kernel, or give it the same signature");
}

Kernel &Runtime::kernel_for(const Signature &signature) {
  const auto [found, added] = kernels_.try_emplace(signature.name, *this, signature);
  if (added) kernel_order_.push_back(&found->second);
  return found->second;
}

void Runtime::add(std::unique_ptr<Plugin> plugin) {
  const Manifest &manifest = plugin->manifest;
  const auto lock = os::lock_state();
  for (const PluginRecord &earlier : plugins_) {
    if (holds(earlier, *plugin)) return; // Another thread has just added it.
    if (earlier.plugin != nullptr && earlier.name == manifest.name)
      throw Error(BERTH_ERROR_INCOMPATIBLE,
                  concat("a plugin named ", manifest.name,
                         " came first: ", earlier.path.empty() ? "it is linked in" : earlier.path),
                  "remove one of the two");
  }
  for (const Signature &signature : manifest.kernels) check_signature(signature);

  const PluginRecord &record = plugins_.emplace_back(PluginRecord{manifest.name, plugin->path, std::move(plugin), {}});
  for (const Signature &signature : manifest.kernels) kernel_for(signature);
  for (const Image &image : manifest.images) kernels_.at(image.kernel).add({image, record.plugin.get()});
  if (!manifest.backend) return;
  inventory.add(*record.plugin, *manifest.backend);
  for (Kernel *kernel : kernel_order_) kernel->forget_candidates();
}

void Runtime::register_plugin(std::unique_ptr<Plugin> plugin) {
  const Manifest &manifest = plugin->manifest;
  for (const PluginRecord *known : plugins())
    if (holds(*known, *plugin)) return;
  about(concat("the plugin ", manifest.name, " is refused"), [&] {
    for (const Image &image : manifest.images) {
      const Signature &signature = *std::ranges::find(manifest.kernels, image.kernel, &Signature::name);
      about(concat("the ", image.name(), " of ", image.kernel), [&] { inspect(signature, image); });
    }
    add(std::move(plugin));
  });
}

void Runtime::register_image(const berth_image_source &source) {
  const std::string_view kernel = source.kernel, format = source.format;
  Signature signature;
  if (!kernel.contains('(')) signature = find_kernel(kernel).signature;
  else about("the signature is not valid", [&] { signature = Signature::parse(kernel); });

  about(concat(signature.name, ": the ", format, " image is refused"), [&] {
    const Bytes bytes(static_cast<const char *>(source.bytes), source.size);
    if (format == "cpu" || format == "reference") damaged("machine code comes in a plugin, which berth-compile builds");
    const auto loads_it = [&](const PluginRecord *record) {
      return record->plugin != nullptr && record->plugin->manifest.backend &&
             std::ranges::contains(record->plugin->manifest.backend->formats, format);
    };
    if (!std::ranges::contains(std::array{"cubin", "fatbin", "ptx", "spirv", "opencl-c"}, format) &&
        std::ranges::none_of(plugins(), loads_it))
      throw Error(BERTH_ERROR_ARGUMENT, "no backend loads that format", "write cubin, fatbin, ptx, spirv or opencl-c");
    std::vector<KernelImage> images;
    if (format != "fatbin") images.push_back(copy_image(signature, source, format, bytes));
    else
      for (const FatbinImage &inner : unpack_fatbin(bytes))
        images.push_back(copy_image(signature, source, inner.format, inner.bytes));
    const auto lock = os::lock_state();
    check_signature(signature);
    for (KernelImage &image : images) kernel_for(signature).add(std::move(image));
  });
}

Kernel &Runtime::find_kernel(std::string_view wanted) {
  const std::string_view name = wanted.substr(0, wanted.find('('));
  const auto lock = os::lock_state();
  if (const auto found = kernels_.find(name); found != kernels_.end()) {
    if (name != wanted && wanted != found->second.signature.text)
      about(concat(name, ": the program is out of step"), [&] { check_signature(Signature::parse(wanted)); });
    return found->second;
  }
  std::vector<std::string_view> names;
  names.reserve(kernels_.size());
  for (const auto &[known, kernel] : kernels_) names.push_back(known);
  const auto skipped =
      std::ranges::count_if(plugins_, [](const PluginRecord &record) { return record.plugin == nullptr; });
  throw Error(BERTH_ERROR_NOT_FOUND,
              concat("there is no kernel named '", name, "'; the kernels are ", join(names, ", ")),
              skipped != 0 ? concat("plugin files were skipped, and `berth devices` says why") : "");
}

void Runtime::rescan() {
  inventory.rescan();
  const auto lock = os::lock_state();
  for (Kernel *kernel : kernel_order_) kernel->forget_candidates();
}

Kernel *Runtime::kernel_at(size_t index) {
  const auto lock = os::lock_state();
  return index < kernel_order_.size() ? kernel_order_[index] : nullptr;
}

std::vector<const PluginRecord *> Runtime::plugins() const {
  const auto lock = os::lock_state();
  std::vector<const PluginRecord *> records;
  records.reserve(plugins_.size());
  for (const PluginRecord &record : plugins_) records.push_back(&record);
  return records;
}

} // namespace berth
