// Which of NVIDIA's drivers and toolkits know which of its architectures.
#pragma once

#include <cstdint>
#include <string_view>

namespace berth::checking {

struct Architecture {
  std::string_view target;
  uint32_t first_driver = 0; // As an api_version. 0 if it is older than any that a user can name.
  uint32_t last_toolkit = 0; // The major version of the last nvcc that builds for it. 0 if the latest does.
};

// Null if the target, as "sm_86", is not one that Berth knows.
const Architecture *find_architecture(std::string_view target);

} // namespace berth::checking
