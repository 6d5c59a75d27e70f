// One call on its way down the candidates: running it on one, and what a failure there means.
#pragma once

#include "runtime/explain.h"

namespace berth {

// Filled in as the call goes, so that it is right after a failure too.
struct Outcome {
  const Route *route = nullptr; // That finished the call.
  std::vector<std::string> failures;
};

// What each stage of an attempt took, in seconds.
struct Laps {
  double open = 0, load = 0, run = 0;
};

// The route's image on its device, which works in place. Loads it the first time.
Task in_place_task(Kernel &kernel, Route &route);

class Attempts {
public:
  Attempts(Kernel &kernel, Call &call, const berth_placement &placement, Outcome &outcome)
      : kernel(kernel), call(call), placement_(placement), outcome_(outcome), length_(call.length()) {}

  // Whether the earlier failures leave it worth trying.
  bool allows(const Route &route) const { return outcome_.failures.empty() || allows_after_failure(route); }
  // True if the call is done, and false if the next candidate should be tried.
  bool attempt(Route &route, Laps *laps = nullptr);
  // `findings` say why the devices that were not tried were not.
  [[noreturn]] void give_up(const std::vector<DeviceFindings> &findings) const;

  Kernel &kernel;
  Call &call;        // What remains to be done.
  float work_ns = 0; // As run_in_place gave it.

private:
  bool allows_after_failure(const Route &route) const;
  bool needs_worker(const Route &route) const;
  Route &in_worker(const Route &route);
  std::string interrupted(const Device &device, const Error &error) const;
  void run_here(Route &route, int64_t longest, Laps *laps);
  void run_there(Route &route, int64_t longest, Laps *laps);
  void run_once(const Task &task, Device &device, int64_t longest, Laps *laps);
  bool fail_over(Route &route, const Error &error);

  const berth_placement &placement_;
  Outcome &outcome_;
  std::shared_ptr<Context> context_; // Of the attempt under way, unless that is in place.
  const int64_t length_;
  std::vector<const void *> failed_; // Devices; or routes, where only the image was the trouble.
  bool faulted_ = false;
  bool has_touched_shared_ = false; // A launch may have written a shared buffer, which has no copy to start again from.
};

} // namespace berth
