#include "runtime/explain.h"

#include "choice/offers.h"
#include "matching/fit.h"
#include "runtime/runtime.h"
#include "signature/words.h"

namespace berth {
namespace {

Verdict current_verdict(const Route &route, const Call *call) {
  const Device &device = route.device;
  Verdict verdict = route.verdict();
  if (verdict.kind == Verdict::rejected) return verdict;
  if (device.is_retired()) return reject("lost", concat(device.id, " is out of use: ", device.retirement()));
  if (call == nullptr) return verdict;
  const Verdict sized = fit(*call, route.source.image, device.id, device.description.info);
  return sized.kind == Verdict::rejected ? sized : verdict;
}

// What to add to a verdict on one of several equal GPUs.
std::string note_on_ranks(const Runtime &runtime, const Device &device) {
  const Seat seat = runtime.inventory.seat_of(device);
  if (seat.equals == 1) return {};
  const LocalRank &local = *runtime.settings.local_rank;
  return concat("; of ", seat.equals, " equal GPUs, this one is ", seat.turn != 0 ? "only a failover " : "",
                "for local rank ", local.rank, " (", local.source, ")");
}

DeviceFindings examine(Kernel &kernel, Device &device, const Call *call, bool settle) {
  DeviceFindings result{device.id, {}};
  for (Route *route : kernel.routes_to(device)) {
    Verdict verdict = current_verdict(*route, call);
    if (settle && verdict.kind == Verdict::unknown) {
      try {
        route->load(*device.context(), kernel.signature);
        verdict = route->verdict();
      } catch (const Error &error) {
        verdict =
            reject("load", concat(device.id, " could not load the ", route->source.name, ": ", error.with_remedy()));
      }
    }
    settle = settle && verdict.kind != Verdict::fits;
    result.findings.push_back({&route->source, std::move(verdict)});
  }
  std::ranges::stable_partition(result.findings,
                                [](const Finding &finding) { return finding.verdict.kind != Verdict::rejected; });
  if (result.findings.empty())
    result.findings.push_back(
        {nullptr, reject("format", concat(kernel.signature.name, " has no image in a format that ", device.id,
                                          " loads; add ", join(split(device.description.formats), " or ")))});
  if (Verdict &best = result.findings[0].verdict; best.kind != Verdict::rejected)
    best.reason += note_on_ranks(kernel.runtime, device);
  return result;
}

} // namespace

DeviceFindings examine(Kernel &kernel, Device &device, const Call *call) { return examine(kernel, device, call, true); }

std::vector<DeviceFindings> explain(Kernel &kernel, const Call *call, bool allowed_only) {
  const Filter &filter = kernel.runtime.settings.filter;
  const auto wanted = [&](const Backend &backend) {
    return !allowed_only || filter.asks_for(backend.name(), backend.manifest.kind_bits());
  };
  std::vector<DeviceFindings> results;
  const auto add_rejection = [&](const std::string &device, const char *code, std::string reason) {
    results.push_back({device, {{nullptr, reject(code, std::move(reason))}}});
  };
  bool chosen = false;
  const Anchor *const anchor = call != nullptr ? anchor_of(*call) : nullptr;
  const std::vector<Device *> devices = kernel.runtime.inventory.devices(wanted);
  for (Device *device : devices) {
    if (!device->hidden.empty()) {
      add_rejection(device->id, "hidden", why_hidden(*device));
    } else if (anchor != nullptr && !anchor->allows(*device)) {
      add_rejection(
          device->id, "shared",
          concat("the call has a buffer that is shared on ", anchor->place(), ", and so cannot run on ", device->id));
    } else if (device->tier || anchor != nullptr) {
      results.push_back(examine(kernel, *device, call, !chosen));
      chosen = chosen || results.back().findings[0].verdict.kind == Verdict::fits;
    } else if (!allowed_only) {
      add_rejection(device->id, "filter", filter.leaves_out(device->id));
    }
  }
  const std::vector<Backend *> backends = kernel.runtime.inventory.backends(wanted);
  for (const Backend *backend : backends)
    if (const std::optional<Error> problem = backend->failure())
      add_rejection(backend->name(), "backend", concat(backend->name(), " has no device: ", problem->with_remedy()));
  // An entry for a backend that has a problem has its answer above.
  for (const Selector &entry : filter.tiers) {
    const auto answers = [&](const Backend *backend) { return backend->name() == entry.backend && backend->failure(); };
    if (!filter.automatic && !selects_any(entry, devices) && std::ranges::none_of(backends, answers))
      add_rejection(entry.text, "unmatched",
                    concat("'", entry.text, "' in ", filter.source, " matches no device; ",
                           entry.backend.empty()
                               ? "`berth devices` shows what each backend found"
                               : "write gpu, a backend or an id, as `berth devices` lists them, with commas between"));
  }
  return results;
}

void add_predictions(Kernel &kernel, const Call &call, std::vector<DeviceFindings> &devices) {
  if (!kernel.runtime.settings.filter.automatic || call.empty() || anchor_of(call) != nullptr) return;
  const Offers offers(kernel, call);
  const Offer *const best = offers.best();
  std::map<std::string, double> order;
  for (const Offer &offer : offers.list) {
    if (offer.route == nullptr) continue;
    const auto found = std::ranges::find(devices, offer.route->device.id, &DeviceFindings::device);
    if (found == devices.end()) continue;
    // Only a load can tell whether the device that is to be chosen takes an image that cannot be read.
    if (&offer == best) *found = examine(kernel, offer.route->device, &call);
    if (found->findings[0].verdict.kind == Verdict::rejected) continue;
    found->basis = std::array{"guessed", "sampled", "measured"}[offer.basis];
    found->run_seconds = offer.run;
    found->setup_seconds = offer.setup;
    order[found->device] = &offer == best ? -1 : offer.total();
  }
  std::ranges::stable_sort(devices, {}, [&](const DeviceFindings &device) {
    const auto found = order.find(device.device);
    return std::pair(found == order.end(), found != order.end() ? found->second : 0);
  });
}

} // namespace berth
