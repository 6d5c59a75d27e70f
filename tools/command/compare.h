// A device's results against the reference's.
#pragma once

#include "workload.h"

namespace berth::command {

inline constexpr const char *reference_id = "reference:0";

struct Comparison {
  std::string difference; // The first one. Empty if they agree.
  double error = 0;       // The largest in any float, as a fraction of its array's largest magnitude.
};

// Integers must be equal, and floats within `tolerance`, which by default depends on their type. No guard zone and no
// `in` array may have changed.
Comparison compare(const Workload &got, const Workload &wanted, std::optional<double> tolerance);

// `image` may be null.
berth_status run_on(const char *device, const berth_image_info *image, Workload &workload);

} // namespace berth::command
