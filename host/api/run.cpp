#include "api/boundary.h"
#include "execution/task.h"
#include "runtime/dispatch.h"
#include "signature/words.h"

using namespace berth;
using namespace berth::api;

namespace {

void report(const Outcome &result, berth_outcome &outcome) {
  static const ThreadText reason;
  const Route *const route = result.route;
  const berth_outcome full{outcome.struct_size, static_cast<uint32_t>(result.failures.size()),
                           route != nullptr ? route->device.id.c_str() : "none",
                           route != nullptr ? route->source.name.c_str() : "none",
                           result.failures.empty() ? "" : reason.set({join(result.failures, "\n")})};
  if (outcome.struct_size >= sizeof full) outcome = full;
  else std::memcpy(&outcome, &full, outcome.struct_size);
}

template <class Run> berth_status run_and_report(berth_outcome *outcome, Run &&run) {
  Outcome result;
  const berth_status status = guarded([&] {
    if (outcome != nullptr && outcome->struct_size == 0) read_struct(outcome, "outcome");
    run(result);
  });
  if (outcome != nullptr) guarded([&] { report(result, *outcome); });
  return status;
}

uint32_t positive(uint64_t value, const char *name) {
  if (value == 0) throw Error(BERTH_ERROR_ARGUMENT, concat(name, " is 0"));
  return static_cast<uint32_t>(value);
}

} // namespace

berth_status berth_run(berth_kernel *kernel, const berth_arg *args, size_t count, berth_outcome *outcome) {
  static constexpr berth_placement anywhere = BERTH_PLACEMENT_INIT;
  return run_and_report(outcome, [&](Outcome &result) { run(object(kernel), anywhere, {args, count}, result); });
}

berth_status berth_run_on(berth_kernel *kernel, const berth_placement *placement, const berth_arg *args, size_t count,
                          berth_outcome *outcome) {
  return run_and_report(outcome, [&](Outcome &result) {
    run_on(object(kernel), read_struct(placement, "placement"), {args, count}, result);
  });
}

berth_status berth_time_kernel(berth_kernel *kernel, const berth_placement *placement, const berth_arg *args,
                               size_t count, uint32_t repeats, double *seconds) {
  return guarded([&] {
    required(seconds, "seconds");
    *seconds =
        time_on(object(kernel), read_struct(placement, "placement"), {args, count}, positive(repeats, "repeats"));
  });
}

berth_status berth_time_copy(berth_runtime *runtime, const char *device, uint64_t bytes, uint32_t repeats,
                             double *seconds) {
  return guarded([&] {
    required(seconds, "seconds");
    positive(bytes, "bytes");
    Device &found = object(runtime).inventory.find(required(device, "device"));
    if (found.in_place())
      throw Error(BERTH_ERROR_ARGUMENT, concat(found.id, " works in place, and has no memory of its own"));
    if (const uint64_t most = found.description.info.max_allocation_bytes; most != 0 && bytes > most)
      throw Error(BERTH_ERROR_ARGUMENT,
                  concat("bytes is ", bytes, ", and the largest allocation on ", found.id, " is ", most));
    *seconds = time_copy(*found.context(), bytes, positive(repeats, "repeats"));
  });
}
