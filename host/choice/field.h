// Who takes part in the automatic choice for a kernel.
#pragma once

#include "runtime/kernel.h"

namespace berth {

bool takes_part(const Device &device);

// The GPUs and CPUs that are known, and the backends that may have more. It asks only those that have no driver.
std::shared_ptr<const Field> field_of(Kernel &kernel);

} // namespace berth
