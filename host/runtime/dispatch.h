// A call from start to end: check the arguments, go through the candidates, run, and report.
#pragma once

#include "runtime/attempt.h"

namespace berth {

// Checks all that the Call's constructor has not. Throws ERROR_ARGUMENT.
void check_arrays(const Kernel &kernel, const Call &call, std::span<const berth_arg> args);

// The same, and waits for the queued work that the call must follow. False if it has no items.
bool make_ready(const Kernel &kernel, const Call &call, std::span<const berth_arg> args);

// These take a checked call, whose buffers no queue is still to use in a way that conflicts.
void run_anywhere(Kernel &kernel, Call &call, const berth_placement &placement, Outcome &outcome);
void run_there(Kernel &kernel, Call &call, Device &device, const berth_placement &placement, Outcome &outcome);

// For the program. The first does not look at the placement's device or image.
void run(Kernel &kernel, const berth_placement &placement, std::span<const berth_arg> args, Outcome &outcome);
void run_on(Kernel &kernel, const berth_placement &placement, std::span<const berth_arg> args, Outcome &outcome);
double time_on(Kernel &kernel, const berth_placement &placement, std::span<const berth_arg> args, uint32_t repeats);

} // namespace berth
