// The automatic choice: the device that is predicted to finish first.
#pragma once

#include "runtime/attempt.h"

namespace berth {

bool choose_and_run(Attempts &attempts);
// Whether the CPU has all of the call's buffers.
bool is_at_home(const Call &call);

// False if no GPU or CPU could run the call.
inline bool run_soonest(Attempts &attempts) {
  // A kernel's cost may depend on its data, so a shape that has been small is still timed now and then.
  constexpr uint32_t untimed_calls = 1024;
  constexpr float large_ns = 500e3;
  thread_local uint32_t calls = 0;
  Habits &habits = attempts.kernel.habits;
  const uint64_t shape = attempts.call.shape();
  Route *const home = habits.if_small(shape);
  if (home == nullptr || ++calls % untimed_calls == 0 || (attempts.call.resident != 0 && !is_at_home(attempts.call)) ||
      !attempts.attempt(*home))
    return choose_and_run(attempts);
  if (attempts.work_ns > large_ns) habits.forget_small(shape);
  return true;
}

// The route that the call would take, if that is certain enough to take without timing it. Otherwise null.
Route *settled_choice(Kernel &kernel, const Call &call);

// Times a small part of the call on the CPU, unless the CPU's time for such calls is known.
void calibrate(Kernel &kernel, const Call &call);

} // namespace berth
