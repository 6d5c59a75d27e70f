#include "runtime/explain.h"

#include "api/boundary.h"
#include "choice/chooser.h"
#include "runtime/dispatch.h"

#include <berth/api/explain.h>

using namespace berth;
using namespace berth::api;

namespace {

// Owns all that the C struct points to.
struct Explanation : berth_explanation {
  explicit Explanation(std::vector<DeviceFindings> found) : berth_explanation{}, devices(std::move(found)) {
    for (const DeviceFindings &device : devices) {
      const berth_candidate *next = nullptr;
      for (size_t i = device.findings.size(); i-- > 0;) {
        const auto &[image, verdict] = device.findings[i];
        next = &all.emplace_back(berth_candidate{device.device.c_str(), image != nullptr ? &image->info : nullptr,
                                                 verdict.word(), verdict.code, verdict.reason.c_str(), next,
                                                 i == 0 ? device.basis : "", i == 0 ? device.run_seconds : 0,
                                                 i == 0 ? device.setup_seconds : 0});
      }
      best.push_back(next);
      if (chosen == nullptr && device.findings[0].verdict.kind == Verdict::fits) chosen = device.device.c_str();
    }
    count = best.size();
    candidates = best.data();
  }

  std::vector<DeviceFindings> devices;
  std::deque<berth_candidate> all;
  std::vector<const berth_candidate *> best;
};

} // namespace

berth_status berth_explain(berth_kernel *kernel, const berth_arg *args, size_t count,
                           const berth_explanation **explanation) {
  return guarded([&] {
    *required(explanation, "explanation") = nullptr;
    std::optional<Call> call;
    if (args != nullptr || count != 0) call.emplace(object(kernel).signature, std::span(args, count));
    std::vector<DeviceFindings> devices = explain(object(kernel), call ? &*call : nullptr, false);
    if (call) add_predictions(object(kernel), *call, devices);
    *explanation = new Explanation(std::move(devices));
  });
}

berth_status berth_calibrate(berth_kernel *kernel, const berth_arg *args, size_t count) {
  return guarded([&] {
    const Call call(object(kernel).signature, {args, count});
    if (make_ready(object(kernel), call, {args, count}) && object(kernel).runtime.settings.filter.automatic)
      calibrate(object(kernel), call);
  });
}

void berth_free_explanation(const berth_explanation *explanation) {
  delete static_cast<const Explanation *>(explanation);
}

berth_status berth_can_run(berth_kernel *kernel, const char *device) {
  return guarded([&] {
    Kernel &asked = object(kernel);
    const Verdict best =
        examine(asked, asked.runtime.inventory.find(required(device, "device")), nullptr).findings[0].verdict;
    if (best.kind != Verdict::fits)
      throw Error(BERTH_ERROR_INCOMPATIBLE, concat(asked.signature.name, ": ", best.reason));
  });
}
