// The verdict on every device for a kernel, or for one call of it.
#pragma once

#include "runtime/kernel.h"

namespace berth {

struct Finding {
  const KernelImage *image; // Null if there is none to speak of.
  Verdict verdict;
};

struct DeviceFindings {
  std::string device;            // An id, or the name of a backend without devices.
  std::vector<Finding> findings; // Never empty. The best comes first.
  const char *basis = "";
  double run_seconds = 0, setup_seconds = 0;
};

// `call` may be null. Does not look at the filter.
DeviceFindings examine(Kernel &kernel, Device &device, const Call *call);

// Every device in the order of choice, so the first that fits is the chosen one. An image that only a load can
// judge is loaded, if it stands before that. With `allowed_only`, no driver outside the filter is asked.
std::vector<DeviceFindings> explain(Kernel &kernel, const Call *call, bool allowed_only);

// Adds the predictions of the automatic choice, if it has any, and puts the devices in that order.
void add_predictions(Kernel &kernel, const Call &call, std::vector<DeviceFindings> &devices);

} // namespace berth
