#include "runtime/dispatch.h"

#include "choice/chooser.h"
#include "memory/residence.h"
#include "runtime/runtime.h"

namespace berth {
namespace {

Device &device_of(Kernel &kernel, const berth_placement &placement) {
  if (placement.device == nullptr) throw Error(BERTH_ERROR_ARGUMENT, "placement.device is null");
  return kernel.runtime.inventory.find(placement.device);
}

bool is_placed(const Route &route, const berth_placement &placement) {
  return placement.image == nullptr || placement.image == &route.source.info;
}

DeviceFindings findings_for(Kernel &kernel, Device &device, const berth_image_info *image, const Call &call) {
  DeviceFindings all = examine(kernel, device, &call);
  if (image == nullptr) return all;
  std::erase_if(all.findings,
                [&](const Finding &finding) { return finding.image == nullptr || &finding.image->info != image; });
  if (all.findings.empty())
    all.findings.push_back({nullptr, reject("format", concat(device.id, " does not load the ", image->name))});
  return all;
}

// Refuses a placement that a shared buffer rules out.
void check_place(const Call &call, const Anchor *anchor, const Device &device, const berth_placement &placement) {
  if (anchor == nullptr || (anchor->allows(device) && placement.deadline_ms == 0)) return;
  throw Error(BERTH_ERROR_ARGUMENT,
              concat(call.signature->name, ": it has a buffer that is shared on ", anchor->place(),
                     ", and so cannot run ",
                     placement.deadline_ms != 0 ? "in a worker process, as a deadline needs" : "on " + device.id));
}

[[gnu::noinline]] void run_at(const Anchor &anchor, Kernel &kernel, Call &call, const berth_placement &placement,
                              Outcome &outcome) {
  if (anchor.device != nullptr) return run_there(kernel, call, *anchor.device, placement, outcome);
  Attempts attempts(kernel, call, placement, outcome);
  std::vector<DeviceFindings> findings;
  for (Device *device :
       kernel.runtime.inventory.devices([](const Backend &backend) { return !backend.manifest.probe; })) {
    if (!anchor.allows(*device)) continue;
    check_place(call, &anchor, *device, placement);
    for (Route *route : kernel.fitting(*device))
      if (attempts.attempt(*route)) return;
    findings.push_back(examine(kernel, *device, &call));
  }
  attempts.give_up(findings);
}

} // namespace

void check_arrays(const Kernel &kernel, const Call &call, std::span<const berth_arg> args) {
  call.check_arrays(args);
  each_of(call.resident, [&](size_t i) {
    if (&Buffer::of(call, i).store != &kernel.runtime.store)
      throw Error(BERTH_ERROR_ARGUMENT, concat(kernel.signature.name, ": the buffer ",
                                               kernel.signature.parameters[i].name, " belongs to another runtime"));
  });
  anchor_of(call);
}

bool make_ready(const Kernel &kernel, const Call &call, std::span<const berth_arg> args) {
  if (call.empty()) return false;
  check_arrays(kernel, call, args);
  each_of(call.resident, [&](size_t i) { Buffer::of(call, i).await_queues(call.args[i].role != BERTH_IN); });
  return true;
}

void run_anywhere(Kernel &kernel, Call &call, const berth_placement &placement, Outcome &outcome) {
  if (const Anchor *const anchor = anchor_of(call)) return run_at(*anchor, kernel, call, placement, outcome);
  Attempts attempts(kernel, call, placement, outcome);
  // A call with a deadline may never end, so no part of it is timed in this process.
  if (kernel.runtime.settings.filter.automatic && placement.deadline_ms == 0 && run_soonest(attempts)) return;
  for (size_t tier = 0; tier < kernel.tier_count(); ++tier)
    for (Route *route : kernel.candidates(tier))
      if (attempts.attempt(*route)) return;
  attempts.give_up(explain(kernel, &call, true));
}

void run_there(Kernel &kernel, Call &call, Device &device, const berth_placement &placement, Outcome &outcome) {
  check_place(call, anchor_of(call), device, placement);
  Attempts attempts(kernel, call, placement, outcome);
  for (Route *route : kernel.fitting(device))
    if (is_placed(*route, placement) && attempts.attempt(*route)) return;
  attempts.give_up({findings_for(kernel, device, placement.image, call)});
}

void run(Kernel &kernel, const berth_placement &placement, std::span<const berth_arg> args, Outcome &outcome) {
  Call call(kernel.signature, args);
  if (make_ready(kernel, call, args)) run_anywhere(kernel, call, placement, outcome);
}

void run_on(Kernel &kernel, const berth_placement &placement, std::span<const berth_arg> args, Outcome &outcome) {
  if (placement.margin % BERTH_ARRAY_ALIGNMENT != 0)
    throw Error(BERTH_ERROR_ARGUMENT, concat("placement.margin is not a multiple of ", BERTH_ARRAY_ALIGNMENT));
  if (placement.deadline_ms > UINT32_MAX)
    throw Error(BERTH_ERROR_ARGUMENT, "placement.deadline_ms is more than 49 days");
  if (placement.device == nullptr && placement.image == nullptr) return run(kernel, placement, args, outcome);
  Call call(kernel.signature, args);
  const bool has_items = make_ready(kernel, call, args);
  Device &device = device_of(kernel, placement);
  if (has_items) run_there(kernel, call, device, placement, outcome);
}

double time_on(Kernel &kernel, const berth_placement &placement, std::span<const berth_arg> args, uint32_t repeats) {
  Call call(kernel.signature, args);
  const bool has_items = make_ready(kernel, call, args);
  Device &device = device_of(kernel, placement);
  if (!has_items) return 0;
  const Anchor *const anchor = anchor_of(call);
  check_place(call, anchor, device, placement);
  for (Route *route : kernel.fitting(device)) {
    const int64_t longest = is_placed(*route, placement) ? route->longest_slice(call) : 0;
    if (longest == 0) continue;
    if (longest < call.length())
      throw Error(BERTH_ERROR_NO_DEVICE,
                  concat(kernel.signature.name, ": ", device.id, " can take this call only in slices"),
                  "time a smaller one");
    const std::shared_ptr<Context> context = anchor != nullptr   ? anchor->context
                                             : device.in_place() ? nullptr
                                                                 : device.context();
    if (anchor != nullptr && context != nullptr) context->await_program();
    Residence residence(call, device, context);
    residence.commit();
    if (context != nullptr)
      return time_staged({*context, route->load(*context, kernel.signature), route->source.image,
                          device.description.info, route->pace},
                         residence.call, repeats);
    const Task task = in_place_task(kernel, *route);
    return time_repeats(repeats, [&] { run_in_place(task, residence.call); }, [] {});
  }
  Outcome outcome;
  Attempts(kernel, call, placement, outcome).give_up({findings_for(kernel, device, placement.image, call)});
}

} // namespace berth
