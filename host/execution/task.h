// A loaded image on an open device, and the two ways of running a call with one.
#pragma once

#include "execution/context.h"

#include <berth/api/run.h>

namespace berth {

struct Task {
  Context &context;
  berth_program *program;
  const Image &image;
  const berth_device_info &device;
  Pool &pool;
};

// Throws ERROR_ASSERTION unless the status word is 0.
inline void check_status(const Image &image, uint32_t status) {
  if (status == 0) return;
  throw Error(BERTH_ERROR_ASSERTION, status <= image.assertions.size() ? image.assertions[status - 1]
                                                                       : concat("assertion ", status, " failed"));
}

// Runs on the caller's own arrays. `item_ns` remembers, from call to call, what an item costs. If it throws an
// Error whose `ran` is set, the arrays are half written.
void run_in_place(const Task &task, Call &call, std::atomic<float> &item_ns);

// Runs through device memory, in slices of at most `longest` items of the last axis. Several are in flight at once.
// Each slice's `inout` results reach the caller all together or not at all, and `call` is left as what remains to be
// done. The placement gives the margin and the deadline.
void run_staged(const Task &task, Call &call, int64_t longest, const berth_placement &placement);

// The mean seconds of a launch on data that is already on the device, and of a copy there.
double time_staged(const Task &task, const Call &call, uint32_t repeats);
double time_copy(Context &context, uint64_t bytes, uint32_t repeats);

// The mean seconds of `repeats` calls of `work`, after one to warm up, where `finish` waits for them.
template <class Work, class Finish> double time_repeats(uint32_t repeats, Work &&work, Finish &&finish) {
  work();
  finish();
  const auto start = std::chrono::steady_clock::now();
  for (uint32_t i = 0; i < repeats; ++i) work();
  finish();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / repeats;
}

} // namespace berth
