// The reference backend: one device that runs plain, bounds-checked code on the calling thread.
#include <berth/plugin.hpp>

#include <vector>

namespace {

struct Reference {
  struct Instance {
    explicit Instance(const berth_instance_options & /*options*/) {
      berth::sdk::Device &device = devices.emplace_back();
      device.name = "bounds-checked reference";
      device.formats = "reference";
      device.info.kind = BERTH_SOFTWARE;
      device.info.flags = BERTH_DEVICE_IN_PLACE;
    }
    std::vector<berth::sdk::Device> devices;
  };
  struct Context {
    Context(Instance & /*instance*/, uint32_t /*device*/) {}
  };
  using Program = berth::sdk::Function;
};

} // namespace

extern "C" constexpr berth_backend berth_backend_reference = berth::sdk::make_backend<Reference>();
