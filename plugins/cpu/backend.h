// The CPU backend. It works in place, and the host shares each large call among its threads.
#pragma once

#include <berth/plugin.hpp>

#include <vector>

namespace berth::cpu {

struct Backend {
  struct Instance {
    explicit Instance(const berth_instance_options &options);
    std::vector<sdk::Device> devices;
  };
  struct Context {
    Context(Instance & /*instance*/, uint32_t /*device*/) {}
  };
  using Program = sdk::Function;
};

} // namespace berth::cpu
