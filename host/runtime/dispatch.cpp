#include "runtime/dispatch.h"

#include "execution/task.h"
#include "matching/fit.h"
#include "runtime/explain.h"
#include "runtime/runtime.h"
#include "signature/words.h"

namespace berth {
namespace {

Task task_for(Kernel &kernel, Route &route, Context &context, berth_program *program) {
  return {context, program, route.source.image, route.device.description.info, kernel.runtime.pool};
}

Task in_place_task(Kernel &kernel, Route &route) {
  if (route.context.load(std::memory_order_acquire) == nullptr) {
    Context &context = *route.device.context();
    route.program = route.load(context, kernel.signature);
    route.context = &context;
  }
  return task_for(kernel, route, *route.context.load(std::memory_order_acquire),
                  route.program.load(std::memory_order_relaxed));
}

// One call on its way down the candidates. `call` is what remains to be done.
class Dispatch {
public:
  Dispatch(Kernel &kernel, std::span<const berth_arg> args, Outcome &outcome, const berth_placement &placement)
      : call(kernel.signature, args), kernel_(kernel), outcome_(outcome), placement_(placement),
        length_(call.length()) {
    if (!call.empty()) call.check_arrays(args);
  }

  // True if the call is done, and false if the next candidate should be tried.
  bool attempt(Route &route) {
    if (!route.is_open() || (faulted_ && route.source.image.format != "reference") || &route.device == failed_device_)
      return false;
    const int64_t longest =
        route.takes_any_size ? call.length() : longest_slice(call, route.source.image, route.device.description.info);
    if (longest == 0) return false;
    Route *taken = &route;
    try {
      if (needs_worker(route)) taken = &in_worker(route);
      if (taken->device.in_place()) run_here(*taken, longest);
      else run_there(*taken, longest);
    } catch (const Error &error) {
      failed_device_ = fail_over(*taken, error) ? &route.device : nullptr;
      return false;
    }
    outcome_.route = &route;
    return true;
  }

  // `findings` say why the devices that were not tried were not.
  [[noreturn]] void give_up(const std::vector<DeviceFindings> &findings) const {
    std::vector<std::string> reasons = outcome_.failures;
    for (const DeviceFindings &device : findings) {
      const auto was_tried = [&](const std::string &failure) { return failure.starts_with(device.device + " "); };
      const Verdict &best = device.findings[0].verdict;
      if (best.kind == Verdict::rejected && std::ranges::none_of(outcome_.failures, was_tried))
        reasons.push_back(best.reason);
    }
    if (const Filter &filter = kernel_.runtime.settings.filter; placement_.device == nullptr && !filter.text.empty())
      reasons.push_back(concat("BERTH_DEVICES=", filter.text, " leaves any other device out"));
    if (call.length() != length_)
      reasons.push_back(
          concat("the first ", length_ - call.length(), " of its ", length_, " items are done, and in the arrays"));
    const char *const headline = faulted_
                                     ? "the kernel made an illegal access, and may be run again only on the reference"
                                     : "no device could run the call";
    throw Error(faulted_ ? BERTH_ERROR_KERNEL_FAULT : BERTH_ERROR_NO_DEVICE,
                concat(kernel_.signature.name, ": ", headline, "\n  ", join(reasons, "\n  ")));
  }

  Call call;

private:
  // To stop a kernel at a deadline; or because an in-place device's driver was started before a fork.
  bool needs_worker(Route &route) const {
    if (placement_.deadline_ms != 0) return true;
    Device &device = route.device;
    return os::fork_count() != 0 && device.in_place() && device.source.can_isolate();
  }

  Route &in_worker(const Route &route) {
    const Routes routes = kernel_.routes_to(route.device.in_worker());
    return **std::ranges::find(routes, &route.source, [](const Route *each) { return &each->source; });
  }

  void run_here(Route &route, int64_t longest) {
    const Task task = in_place_task(kernel_, route);
    for (; longest < call.length(); call = call.slice(longest, call.length() - longest)) {
      Call slice = call.slice(0, longest);
      run_in_place(task, slice, route.item_ns);
    }
    run_in_place(task, call, route.item_ns);
  }

  void run_there(Route &route, int64_t longest) {
    context_ = route.device.context();
    const Task task = task_for(kernel_, route, *context_, route.load(*context_, kernel_.signature));
    try {
      run_staged(task, call, longest, placement_);
    } catch (const Error &error) {
      if (error.code != BERTH_ERROR_OUT_OF_MEMORY) throw;
      // What other calls left in the pool may be all that is in the way.
      if (!context_->trim()) throw;
      run_staged(task, call, std::min(longest, call.length()), placement_);
    }
    route.device.note_success();
  }

  // Notes the failure, and throws if the call must not run anywhere else. False if only the image was the trouble.
  [[gnu::noinline]] bool fail_over(Route &route, const Error &error) {
    Device &device = route.device;
    const std::string &name = kernel_.signature.name;
    const std::shared_ptr<Context> used = std::move(context_);
    const bool is_late = error.code == BERTH_ERROR_TIMEOUT && placement_.deadline_ms != 0;
    if (error.code == BERTH_ERROR_ASSERTION ||
        (error.code == BERTH_ERROR_ARGUMENT && used == nullptr && placement_.deadline_ms != 0))
      throw Error(error.code, concat(name, ": ", error.what()), error.remedy);
    if (error.code == BERTH_ERROR_DEVICE_LOST || error.code == BERTH_ERROR_ABSENT ||
        (error.code == BERTH_ERROR_KERNEL_FAULT && !device.in_place()))
      device.lose(used.get(), error.with_remedy());
    if (is_late) {
      device.restart(used.get());
      const std::string message = concat(name, ": ", device.id, " did not finish within the deadline, ",
                                         placement_.deadline_ms, " ms, and was stopped");
      kernel_.runtime.settings.log.write(BERTH_LOG_WARNING, message);
      throw Error(error.code, message);
    }
    const std::string failure = concat(device.id, " failed with the ", route.source.name, ": ", error.with_remedy());
    const bool launched = route.context.load() != nullptr;
    if (launched && error.ran)
      throw Error(error.code, concat(name, ": ", failure),
                  "it cannot be run again, since its arrays may be partly written");
    faulted_ = faulted_ || error.code == BERTH_ERROR_KERNEL_FAULT;
    kernel_.runtime.settings.log.write(BERTH_LOG_WARNING, name, ": ", failure);
    outcome_.failures.push_back(failure);
    ++kernel_.runtime.fallbacks;
    return error.code != BERTH_ERROR_INCOMPATIBLE;
  }

  Kernel &kernel_;
  Outcome &outcome_;
  const berth_placement &placement_;
  std::shared_ptr<Context> context_; // Of the attempt under way, unless that is in place.
  const int64_t length_;
  const Device *failed_device_ = nullptr;
  bool faulted_ = false;
};

// The routes that a placement allows, and the findings on them.
struct Placed {
  Placed(Kernel &kernel, const berth_placement &placement)
      : kernel(kernel), image(placement.image), device(find(kernel, placement)) {
    for (Route *route : kernel.routes_to(device))
      if (route->matched.kind != Verdict::rejected && (image == nullptr || image == &route->source.info))
        routes.push_back(route);
  }

  static Device &find(Kernel &kernel, const berth_placement &placement) {
    if (placement.device == nullptr) throw Error(BERTH_ERROR_ARGUMENT, "placement.device is null");
    return kernel.runtime.inventory.find(placement.device);
  }

  DeviceFindings findings(const Call &call) const {
    DeviceFindings all = examine(kernel, device, &call);
    if (image == nullptr) return all;
    std::erase_if(all.findings,
                  [&](const Finding &finding) { return finding.image == nullptr || &finding.image->info != image; });
    if (all.findings.empty())
      all.findings.push_back({nullptr, reject("format", concat(device.id, " does not load the ", image->name))});
    return all;
  }

  Kernel &kernel;
  const berth_image_info *image;
  Device &device;
  Routes routes;
};

} // namespace

void run(Kernel &kernel, const berth_placement &placement, std::span<const berth_arg> args, Outcome &outcome) {
  Dispatch dispatch(kernel, args, outcome, placement);
  if (dispatch.call.empty()) return;
  for (size_t tier = 0; tier < kernel.tier_count(); ++tier)
    for (Route *route : kernel.candidates(tier))
      if (dispatch.attempt(*route)) return;
  dispatch.give_up(explain(kernel, &dispatch.call, true));
}

void run_on(Kernel &kernel, const berth_placement &placement, std::span<const berth_arg> args, Outcome &outcome) {
  if (placement.margin % BERTH_ARRAY_ALIGNMENT != 0)
    throw Error(BERTH_ERROR_ARGUMENT, concat("placement.margin is not a multiple of ", BERTH_ARRAY_ALIGNMENT));
  if (placement.deadline_ms > UINT32_MAX)
    throw Error(BERTH_ERROR_ARGUMENT, "placement.deadline_ms is more than 49 days");
  if (placement.device == nullptr && placement.image == nullptr) return run(kernel, placement, args, outcome);
  Dispatch dispatch(kernel, args, outcome, placement);
  const Placed placed(kernel, placement);
  if (dispatch.call.empty()) return;
  for (Route *route : placed.routes)
    if (dispatch.attempt(*route)) return;
  dispatch.give_up({placed.findings(dispatch.call)});
}

double time_on(Kernel &kernel, const berth_placement &placement, std::span<const berth_arg> args, uint32_t repeats) {
  Outcome outcome;
  Dispatch dispatch(kernel, args, outcome, placement);
  Call &call = dispatch.call;
  const Placed placed(kernel, placement);
  if (call.empty()) return 0;
  for (Route *route : placed.routes) {
    const int64_t longest =
        route->is_open() ? longest_slice(call, route->source.image, route->device.description.info) : 0;
    if (longest == 0) continue;
    if (longest < call.length())
      throw Error(BERTH_ERROR_NO_DEVICE,
                  concat(kernel.signature.name, ": ", route->device.id, " can take this call only in slices"),
                  "time a smaller one");
    if (route->device.in_place()) {
      const Task task = in_place_task(kernel, *route);
      return time_repeats(
          repeats, [&] { run_in_place(task, call, route->item_ns); }, [] {});
    }
    const std::shared_ptr<Context> context = route->device.context();
    return time_staged(task_for(kernel, *route, *context, route->load(*context, kernel.signature)), call, repeats);
  }
  dispatch.give_up({placed.findings(call)});
}

} // namespace berth
