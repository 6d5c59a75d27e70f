// From a call whose arrays are all on a device to the launches that run it.
#pragma once

#include "matching/fit.h"

#include <berth/sdk/error.hpp>

#include <cstring>

namespace berth {

// A display's watchdog resets a GPU whose submission runs for seconds. So on such a device the first groups are timed,
// and the rest go in bursts that each end well before that.
inline constexpr double first_burst_groups = 1024, burst_seconds = 0.25;

// `group_seconds` is 0 if it has not been timed.
inline double burst_groups(double group_seconds) {
  return group_seconds == 0 ? first_burst_groups : std::max(burst_seconds / group_seconds, 1.0);
}

inline bool needs_bursts(const Image &image, const berth_device_info &device) {
  return (device.flags & BERTH_DEVICE_WATCHDOG) != 0 && image.takes_base;
}

// Throws ERROR_ASSERTION unless the status word is 0.
inline void check_status(const Image &image, uint32_t status) {
  if (status == 0) return;
  throw Error(BERTH_ERROR_ASSERTION, status <= image.assertions.size() ? image.assertions[status - 1]
                                                                       : concat("assertion ", status, " failed"));
}

// A call's arguments as a backend takes them. It works on the call's own, which then no longer describe the call.
class Launches {
public:
  // `status` is null unless the image has assertions.
  Launches(Call &call, const Image &image, berth_program *program, berth_memory *status)
      : call_(call), image_(image), program_(program), count_(call.arg_count()),
        bases_(image.takes_base ? call.signature->axes.size() : 0) {
    for (size_t i = 0; i < count_; ++i)
      if (call.args[i].role != BERTH_SCALAR) call.args[i].size = binding_bytes(call.args[i].size);
    for (size_t axis = 0; axis < bases_; ++axis)
      call.args[count_++] = {BERTH_SCALAR, BERTH_I64, {}, 0, sizeof(int64_t)};
    if (status != nullptr)
      call.args[count_++] = {BERTH_INOUT, BERTH_U32, {.memory = status}, 0, binding_bytes(sizeof(uint32_t))};
  }

  // Calls `launch` with each berth_launch that the items from `begin` to `end` need.
  template <class Launch>
  void each(const Items &begin, const Items &end, const berth_device_info &device, Launch &&launch) {
    split_launch(begin, end, image_.tile, device.max_groups, [&](berth_launch &part) {
      for (size_t axis = 0; axis < bases_; ++axis)
        std::memcpy(&call_.args[call_.arg_count() + axis].value, &part.begin[axis], sizeof(int64_t));
      part.args = call_.args.data();
      part.arg_count = static_cast<uint32_t>(count_);
      part.program = program_;
      launch(part);
    });
  }

private:
  Call &call_;
  const Image &image_;
  berth_program *program_;
  size_t count_, bases_;
};

} // namespace berth
