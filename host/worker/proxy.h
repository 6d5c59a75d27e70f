// A backend whose every call is carried out by a worker process. It knows the ABI alone, so it serves any plugin.
#pragma once

#include "loading/driver.h"
#include "worker/helper.h"

namespace berth::worker {

// A device that works in place there, or shares that memory, has memory of its own as seen from here.
inline Description through_worker(Description device) {
  device.info.flags &= ~uint32_t{BERTH_DEVICE_IN_PLACE | BERTH_DEVICE_PARALLEL | BERTH_DEVICE_SHARES_MEMORY};
  return device;
}

// The helper has reported devices.
std::shared_ptr<Driver> proxy_driver(std::shared_ptr<Helper> helper, const Log &log);

} // namespace berth::worker
