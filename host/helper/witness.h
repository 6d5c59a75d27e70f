// Tells the host which library this process crashed, hung or exited in.
#pragma once

namespace berth::helper {

void install_witness();

// From now on, a fault in code that is not in any library loaded so far is a kernel's. For a device that runs its
// kernels in this process.
void expect_kernels();

} // namespace berth::helper
