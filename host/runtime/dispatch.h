// A call from start to end: check the arguments, go through the candidates, run, and report.
#pragma once

#include "runtime/kernel.h"

#include <berth/api/run.h>

namespace berth {

// Filled in as the call goes, so that it is right after a failure too.
struct Outcome {
  const Route *route = nullptr; // That finished the call.
  std::vector<std::string> failures;
};

// This one does not look at the placement's device or image.
void run(Kernel &kernel, const berth_placement &placement, std::span<const berth_arg> args, Outcome &outcome);
void run_on(Kernel &kernel, const berth_placement &placement, std::span<const berth_arg> args, Outcome &outcome);
double time_on(Kernel &kernel, const berth_placement &placement, std::span<const berth_arg> args, uint32_t repeats);

} // namespace berth
