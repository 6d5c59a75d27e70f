#include "api/boundary.h"

using namespace berth;
using namespace berth::api;

berth_status berth_open(const berth_options *options, berth_runtime **runtime) {
  return guarded([&] {
    *required(runtime, "runtime") = nullptr;
    const berth_options given = options != nullptr ? read_struct(options, "options") : berth_options{};
    const auto made = std::make_shared<Runtime>(given);
    made->self = made;
    *runtime = reinterpret_cast<berth_runtime *>(made.get());
  });
}

void berth_close(berth_runtime *runtime) {
  if (runtime == nullptr) return;
  const std::shared_ptr<Runtime> closed = std::move(object(runtime).self);
  closed->handles.clear();
  if (closed.use_count() > 1) closed->settings.log = {}; // The program's callback may be gone before its last tensor.
}

berth_status berth_find_kernel(berth_runtime *runtime, const char *name, berth_kernel **kernel) {
  return guarded([&] {
    *required(kernel, "kernel") = nullptr;
    *kernel = handle(&object(runtime).find_kernel(required(name, "name")));
  });
}

berth_status berth_rescan(berth_runtime *runtime) {
  return guarded([&] { object(runtime).rescan(); });
}

uint64_t berth_fallback_count(berth_runtime *runtime) {
  return runtime != nullptr ? reinterpret_cast<Runtime *>(runtime)->fallbacks.load() : 0;
}

const char *berth_version() { return BERTH_VERSION; }

berth_status berth_register_plugin(berth_runtime *runtime, const berth_plugin_entry *plugin) {
  return guarded([&] { object(runtime).register_plugin(std::make_unique<Plugin>(required(plugin, "plugin"))); });
}

berth_status berth_load_plugin(berth_runtime *runtime, const char *path) {
  return guarded([&] {
    if (*required(path, "path") == '\0') throw Error(BERTH_ERROR_ARGUMENT, "path is empty");
    std::unique_ptr<Plugin> plugin;
    about(path, [&] { plugin = std::make_unique<Plugin>(std::filesystem::absolute(path)); });
    object(runtime).register_plugin(std::move(plugin));
  });
}

berth_status berth_register_image(berth_runtime *runtime, const berth_image_source *source) {
  return guarded([&] {
    const berth_image_source given = read_struct(source, "source");
    required(given.kernel, "source.kernel");
    required(given.format, "source.format");
    required(given.bytes, "source.bytes");
    object(runtime).register_image(given);
  });
}
