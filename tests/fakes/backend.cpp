// A third party's backend, which runs "cpu" images in place and is bound to one thread. FAKE_BACKEND scripts it, and a
// code there is thrown as an int.
#include "script.h"

#include <berth/plugin.hpp>

#include <thread>
#include <vector>

namespace {

void enter(const char *function) {
  static Script &script = *new Script("FAKE_BACKEND");
  if (const std::optional<int> code = script.enter(function)) throw int{*code};
}

struct Third {
  struct Instance {
    explicit Instance(const berth_instance_options &options) {
      enter("create_instance");
      options.log(options.log_user, BERTH_LOG_INFO, "third: starting");
      berth::sdk::Device &device = devices.emplace_back();
      device.name = "A third party's";
      device.formats = "cpu";
      device.target = "x86-64";
      device.info.kind = BERTH_SOFTWARE;
      device.info.flags = BERTH_DEVICE_IN_PLACE;
    }
    std::vector<berth::sdk::Device> devices;
    std::thread::id thread = std::this_thread::get_id();
  };
  struct Context {
    Context(Instance &instance, uint32_t /*device*/) {
      if (instance.thread != std::this_thread::get_id())
        throw berth::Error(BERTH_ERROR_DRIVER, "called from another thread");
    }
  };
  using Program = berth::sdk::Function;
};

// As a plugin from a later minor version would have it: longer. Its load lets an exception out, against the rules.
struct Later {
  berth_backend known;
  void (*unknown[8])();
};
constexpr berth_backend plain = berth::sdk::make_backend<Third>(BERTH_BACKEND_ONE_THREAD);
constexpr Later later = [] {
  Later table{plain, {}};
  table.known.struct_size = sizeof table;
  table.known.load = [](auto... args) { return enter("load_image"), plain.load(args...); };
  return table;
}();

BERTH_MANIFEST(
    manifest,
    {"name" : "third", "later_key" : [1], "backend" : {"kinds" : ["software"], "formats" : ["cpu"], "priority" : 99}});

} // namespace

BERTH_PLUGIN_EXPORT const berth_plugin_entry berth_plugin = {sizeof berth_plugin, 0, &manifest.header, &later.known,
                                                             nullptr};
