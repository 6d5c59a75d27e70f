// The choice of a device for code that the program runs itself, and so cannot be kept in a worker.
#pragma once

#include "runtime/device.h"

namespace berth {

class Runtime;

// As berth_variant, with an empty string for a null one.
struct Variant {
  std::string name, devices, format, target, features, ruled_out;
};

struct Approval {
  size_t variant;
  const Device *device; // Null for the CPU.
  std::string reasons;
};

// Throws ERROR_NO_DEVICE, with the reasons.
Approval approve(Runtime &runtime, const std::vector<Variant> &variants);

} // namespace berth
