#include "runtime/attempt.h"

#include "memory/residence.h"
#include "runtime/runtime.h"
#include "signature/words.h"

#include <algorithm>

namespace berth {
namespace {

// Adds the time of `work` to one of the laps, if there are any.
template <class Work> void timed(Laps *laps, double Laps::*lap, Work &&work) {
  const os::Clock::time_point start = laps != nullptr ? os::Clock::now() : os::Clock::time_point();
  work();
  if (laps != nullptr) laps->*lap += os::seconds_since(start);
}

} // namespace

Task in_place_task(Kernel &kernel, Route &route) {
  if (route.context.load(std::memory_order_acquire) == nullptr) {
    Context &context = *route.device.context();
    route.program = route.load(context, kernel.signature);
    route.context = &context;
  }
  return {*route.context.load(std::memory_order_acquire), route.program.load(std::memory_order_relaxed),
          route.source.image, route.device.description.info, route.pace};
}

bool Attempts::allows_after_failure(const Route &route) const {
  return (!faulted_ || route.source.image.format == "reference") && !std::ranges::contains(failed_, &route) &&
         !std::ranges::contains(failed_, &route.device);
}

bool Attempts::attempt(Route &route, Laps *laps) {
  const int64_t longest = allows(route) ? route.longest_slice(call) : 0;
  if (longest == 0) return false;
  const Trace::Span span(kernel.runtime.settings.trace, [&, items = call.items] {
    return Trace::Event{"call",
                        kernel.signature.name,
                        {{"device", route.device.id},
                         {"image", route.source.name},
                         {"items", static_cast<uint64_t>(items[0] * items[1] * items[2])},
                         {"result", outcome_.route != nullptr ? "done" : "failed"}}};
  });
  Route *taken = &route;
  try {
    if (needs_worker(route)) taken = &in_worker(route);
    if (taken->device.in_place()) run_here(*taken, longest, laps);
    else run_there(*taken, longest, laps);
  } catch (const Error &error) {
    failed_.push_back(fail_over(*taken, error) ? static_cast<const void *>(&route.device) : &route);
    return false;
  }
  outcome_.route = &route;
  return true;
}

// To stop a kernel at a deadline; or because an in-place device's driver was started before a fork.
inline bool Attempts::needs_worker(const Route &route) const {
  if (placement_.deadline_ms != 0) return true;
  return os::fork_count() != 0 && route.device.in_place() && route.device.source.can_isolate();
}

Route &Attempts::in_worker(const Route &route) {
  const Routes routes = kernel.routes_to(route.device.in_worker());
  return **std::ranges::find(routes, &route.source, [](const Route *each) { return &each->source; });
}

// Why a buffer that the call was writing is lost.
std::string Attempts::interrupted(const Device &device, const Error &error) const {
  return concat(kernel.signature.name, " was writing it on ", device.id, ", and failed: ", error.what());
}

inline void Attempts::run_here(Route &route, int64_t longest, Laps *laps) {
  const Task task = in_place_task(kernel, route);
  if (call.resident == 0 && longest == call.length() && laps == nullptr) {
    work_ns = run_in_place(task, call);
    return;
  }
  [&]() __attribute__((noinline)) {
    for (int64_t length = 0; length == 0 || length < call.length();) {
      if (length != 0) call = call.slice(length, call.length() - length);
      length = std::min(longest, call.length());
      const Call slice = call.slice(0, length);
      Residence residence(slice, route.device, nullptr);
      try {
        timed(laps, &Laps::run, [&] { work_ns = run_in_place(task, residence.call); });
      } catch (const Error &error) {
        if (error.ran || error.code == BERTH_ERROR_ASSERTION) residence.abandon(interrupted(route.device, error), true);
        throw;
      }
      residence.commit();
    }
  }();
}

void Attempts::run_there(Route &route, int64_t longest, Laps *laps) {
  const Anchor *const anchor = anchor_of(call);
  timed(laps, &Laps::open, [&] { context_ = anchor != nullptr ? anchor->context : route.device.context(); });
  if (anchor != nullptr && !context_->is_lost()) context_->await_program();
  Task task{*context_, nullptr, route.source.image, route.device.description.info, route.pace};
  timed(laps, &Laps::load, [&] { task.program = route.load(*context_, kernel.signature); });
  try {
    run_once(task, route.device, longest, laps);
  } catch (const Error &error) {
    // A driver may allocate only when memory is first used, so what is kept for other calls may have been in the way.
    if (error.code != BERTH_ERROR_OUT_OF_MEMORY || has_touched_shared_ || !context_->host.make_room(*context_, {}))
      throw;
    while (context_->host.make_room(*context_, {})) continue;
    run_once(task, route.device, std::min(longest, call.length()), laps);
  }
  route.device.note_success();
}

void Attempts::run_once(const Task &task, Device &device, int64_t longest, Laps *laps) {
  const Residence residence(call, device, context_);
  Progress progress;
  try {
    timed(laps, &Laps::run, [&] { run_staged(task, residence.call, longest, placement_, progress); });
  } catch (const Error &error) {
    if (progress.has_launched)
      residence.abandon(interrupted(device, error), progress.committed != 0 || error.code == BERTH_ERROR_ASSERTION);
    has_touched_shared_ = progress.has_launched && anchor_of(call) != nullptr;
    if (progress.committed != 0) call = call.slice(progress.committed, call.length() - progress.committed);
    throw;
  }
  residence.commit();
}

// Notes the failure, and throws if the call must not run anywhere else. False if only the image was the trouble.
[[gnu::noinline]] bool Attempts::fail_over(Route &route, const Error &error) {
  Device &device = route.device;
  const std::string &name = kernel.signature.name;
  const std::shared_ptr<Context> used = std::move(context_);
  if (error.code == BERTH_ERROR_ASSERTION || error.code == BERTH_ERROR_DATA_LOST ||
      (error.code == BERTH_ERROR_ARGUMENT && used == nullptr && placement_.deadline_ms != 0))
    throw Error(error.code, concat(name, ": ", error.what()), error.remedy);
  device.note_failure(used.get(), error);
  if (error.code == BERTH_ERROR_TIMEOUT && placement_.deadline_ms != 0) {
    device.restart(used.get(), "its worker process was ended at a deadline");
    const std::string message = concat(name, ": ", device.id, " did not finish within the deadline, ",
                                       placement_.deadline_ms, " ms, and was stopped");
    kernel.runtime.settings.log.write(BERTH_LOG_WARNING, message);
    throw Error(error.code, message);
  }
  const std::string failure = concat(device.id, " failed with the ", route.source.name, ": ", error.with_remedy());
  const bool launched = route.context.load() != nullptr;
  if ((launched && error.ran) || has_touched_shared_)
    throw Error(error.code, concat(name, ": ", failure),
                "it cannot be run again, since its arrays may be partly written");
  faulted_ = faulted_ || error.code == BERTH_ERROR_KERNEL_FAULT;
  kernel.runtime.settings.log.write(BERTH_LOG_WARNING, name, ": ", failure);
  outcome_.failures.push_back(failure);
  ++kernel.runtime.fallbacks;
  kernel.runtime.settings.trace.add([&] {
    return Trace::Event{"fallback", concat(name, " leaves ", device.id), {{"device", device.id}, {"reason", failure}}};
  });
  return error.code != BERTH_ERROR_INCOMPATIBLE;
}

void Attempts::give_up(const std::vector<DeviceFindings> &findings) const {
  std::vector<std::string> reasons = outcome_.failures;
  for (const DeviceFindings &device : findings) {
    const auto was_tried = [&](const std::string &failure) { return failure.starts_with(device.device + " "); };
    const Verdict &best = device.findings[0].verdict;
    if (best.kind == Verdict::rejected && std::ranges::none_of(outcome_.failures, was_tried))
      reasons.push_back(best.reason);
  }
  const Anchor *const anchor = anchor_of(call);
  if (anchor != nullptr)
    reasons.push_back(concat("it has a buffer that is shared on ", anchor->place(), ", and so runs only there"));
  if (const Filter &filter = kernel.runtime.settings.filter;
      placement_.device == nullptr && !filter.text.empty() && anchor == nullptr)
    reasons.push_back(filter.leaves_out("any other device"));
  if (call.length() != length_)
    reasons.push_back(
        concat("the first ", length_ - call.length(), " of its ", length_, " items are done, and in the arrays"));
  const char *const headline = faulted_
                                   ? "the kernel made an illegal access, and may be run again only on the reference"
                                   : "no device could run the call";
  throw Error(faulted_ ? BERTH_ERROR_KERNEL_FAULT : BERTH_ERROR_NO_DEVICE,
              concat(kernel.signature.name, ": ", headline, "\n  ", join(reasons, "\n  ")));
}

} // namespace berth
