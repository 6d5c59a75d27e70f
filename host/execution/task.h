// A loaded image on an open device, and the two ways of running a call with one.
#pragma once

#include "execution/context.h"
#include "execution/launch.h"

#include <berth/api/run.h>

namespace berth {

// What calls with one image on one device have shown. It only guides how the next is cut up.
struct Pace {
  std::atomic<float> item_ns{0};       // On one thread of a device that works in place.
  std::atomic<float> group_seconds{0}; // On a device with a watchdog.
};

struct Task {
  Context &context;
  berth_program *program;
  const Image &image;
  const berth_device_info &device;
  Pace &pace;
};

// Runs on the caller's own arrays. Returns the nanoseconds that one thread would take, or 0 if the call was too small
// to time. If it throws an Error whose `ran` is set, the arrays are half written.
float run_in_place(const Task &task, Call &call);
// The seconds that run_in_place would take if its threads all kept the pace of one, from a small part of the call. No
// array changes. 0 if even one group is a large part of the call, unless `at_any_cost`.
double sample_in_place(const Task &task, const Call &call, bool at_any_cost);

// How far a call has come.
struct Progress {
  int64_t committed = 0;     // The items of the last axis whose results are in the caller's arrays.
  bool has_launched = false; // Whether an array that is on the device may have changed.
};

// Runs on a device with memory of its own, in slices of at most `longest` items of the last axis. Several are in flight
// at once. Each slice's `inout` results reach the caller all together or not at all. The placement gives the margin and
// the deadline.
void run_staged(const Task &task, const Call &call, int64_t longest, const berth_placement &placement,
                Progress &progress);

// The mean seconds of a launch on data that is already on the device, and of a copy there.
double time_staged(const Task &task, const Call &call, uint32_t repeats);
double time_copy(Context &context, uint64_t bytes, uint32_t repeats);

// The mean seconds of `repeats` calls of `work`, after one to warm up, where `finish` waits for them.
template <class Work, class Finish> double time_repeats(uint32_t repeats, Work &&work, Finish &&finish) {
  work();
  finish();
  const auto start = os::Clock::now();
  for (uint32_t i = 0; i < repeats; ++i) work();
  finish();
  return os::seconds_since(start) / repeats;
}

} // namespace berth
