// A backend whose every call is carried out by a worker process. It knows the ABI alone, so it serves any plugin.
#pragma once

#include "loading/driver.h"
#include "worker/helper.h"

namespace berth::worker {

// The helper has reported devices. Those that work in place there have memory of their own as seen from here.
std::shared_ptr<Driver> proxy_driver(std::shared_ptr<Helper> helper, const Log &log);

} // namespace berth::worker
