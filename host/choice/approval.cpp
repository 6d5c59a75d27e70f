#include "choice/approval.h"

#include "matching/match.h"
#include "runtime/runtime.h"
#include "signature/words.h"

namespace berth {
namespace {

// A variant, and what has been learnt of it.
struct Contender {
  const Variant &variant;
  Selector devices;
  const Backend *backend; // Null for the CPU, and if there is no such plugin.
  std::vector<std::string> objections = {};
  bool is_out = false; // Whatever the tier.

  bool is_cpu() const { return devices.backend == "cpu"; }
  uint32_t kinds() const { return is_cpu() ? 1U << BERTH_CPU : backend->manifest.kind_bits(); }
};

// What rules a variant out before any driver is asked, or nothing.
std::string objection_to(const Contender &contender, const Settings &settings) {
  const std::string &name = contender.devices.backend;
  if (!contender.variant.ruled_out.empty()) return contender.variant.ruled_out;
  if (contender.backend == nullptr && !contender.is_cpu())
    return concat("Berth has no ", name, " plugin to try that driver with; install it");
  if (!settings.filter.asks_for(name, contender.kinds())) return settings.filter.leaves_out(name);
  if (contender.is_cpu()) return {};
  if (settings.isolation == Isolation::always) return "BERTH_ISOLATE=1 keeps every driver out of the program";
  if (settings.isolation == Isolation::as_needed && os::fork_count() != 0)
    return "this process was forked, and a driver that its parent had started would not work; if there was none, set "
           "BERTH_ISOLATE=0";
  return {};
}

// Why the backend's drivers must not be loaded into the program, or nothing.
std::string objection_to(const Backend &backend) {
  const auto lock = os::lock_state();
  if (backend.problem)
    return concat(backend.name(), backend.devices.empty() ? " has no device: " : " would also load a bad driver: ",
                  backend.problem->with_remedy());
  if (backend.changes.empty()) return {};
  std::string conduct = concat(backend.name(), "'s driver ", join(backend.changes, ", and "));
  // One that only changes the process's state, as PoCL does, comes in if the user asks for it.
  const auto is_mild = [](const std::string &change) { return change.starts_with("changes "); };
  if (!std::ranges::all_of(backend.changes, is_mild)) return conduct;
  const bool is_asked_for = backend.settings.isolation == Isolation::never ||
                            std::ranges::count(backend.settings.filter.tiers, backend.name(), &Selector::backend) != 0;
  return is_asked_for
             ? ""
             : concat(conduct, "; to allow that, name ", backend.name(), " in ", backend.settings.filter.source);
}

// Why the variant cannot run on the device, or nothing.
std::string objection_to(const Variant &variant, const Device &device) {
  if (!device.hidden.empty()) return why_hidden(device);
  if (device.is_retired()) return concat(device.id, " is out of use: ", device.retirement());
  if (!variant.format.empty() && !loads_format(device.description, variant.format))
    return concat(device.id, " does not load ", variant.format);
  Image image;
  ImageFacts facts;
  image.format = variant.format.empty() ? "compiled" : variant.format;
  image.target = facts.target = variant.target;
  facts.features = split(variant.features);
  const std::optional<Shortfall> shortfall = find_shortfall(nullptr, image, facts, device.id, device.description);
  return shortfall ? shortfall->cause : "";
}

// Its best device in the tier, or null.
const Device *best_device(Inventory &inventory, Contender &contender, size_t tier) {
  const std::vector<Device *> devices =
      inventory.devices([&](const Backend &backend) { return &backend == contender.backend; });
  if (std::string objection = objection_to(*contender.backend); !objection.empty()) {
    contender.objections.push_back(std::move(objection));
    contender.is_out = true;
    return nullptr;
  }
  for (const Device *device : devices) {
    if (device->tier != tier || !selects(contender.devices, *device)) continue;
    std::string objection = objection_to(contender.variant, *device);
    if (objection.empty()) return device;
    contender.objections.push_back(std::move(objection));
  }
  return nullptr;
}

// `contenders` are in their backends' order of rank.
std::pair<const Contender *, const Device *> choose(Runtime &runtime, const std::vector<Contender *> &contenders) {
  const Filter &filter = runtime.settings.filter;
  for (size_t tier = 0; tier < filter.tiers.size(); ++tier) {
    std::pair<const Contender *, const Device *> best;
    for (Contender *contender : contenders) {
      if (contender->is_out || !filter.may_hold(tier, contender->devices.backend, contender->kinds())) continue;
      if (contender->is_cpu() && filter.tier_of("cpu", 0, BERTH_CPU) == tier) return {contender, nullptr};
      if (contender->is_cpu()) continue;
      const Device *const device = best_device(runtime.inventory, *contender, tier);
      if (device == nullptr) continue;
      if (best.second == nullptr || ranks_before(device, best.second)) best = {contender, device};
      if (device->description.info.kind == BERTH_DISCRETE_GPU) break; // No later backend can have a better one.
    }
    if (best.first != nullptr) return best;
  }
  return {};
}

} // namespace

Approval approve(Runtime &runtime, const std::vector<Variant> &variants) {
  std::deque<Contender> contenders;
  std::vector<Contender *> by_rank;
  for (const Variant &variant : variants) {
    const Selector devices = parse_selector(normalise_name(variant.devices)).value_or(Selector{});
    if (devices.backend.empty())
      throw Error(BERTH_ERROR_ARGUMENT, concat(variant.name, " is for the devices '", variant.devices, "'"),
                  "write one backend or one id, such as cuda or cuda:1");
    const std::vector<Backend *> named =
        runtime.inventory.select([&](const Backend &backend) { return backend.name() == devices.backend; });
    Contender &contender = contenders.emplace_back(Contender{variant, devices, named.empty() ? nullptr : named[0]});
    if (std::string objection = objection_to(contender, runtime.settings); !objection.empty())
      contender.objections.push_back(std::move(objection));
    else by_rank.push_back(&contender);
  }
  std::ranges::stable_sort(by_rank, std::greater(), [](const Contender *contender) {
    return contender->backend != nullptr ? contender->backend->manifest.priority : 0;
  });

  const auto [winner, device] = choose(runtime, by_rank);
  const std::string otherwise =
      winner != nullptr ? concat(winner->variant.name, " on ", device != nullptr ? device->id : "cpu:0", " comes first")
                        : concat(runtime.settings.filter.as_set(), " allows none of its devices");
  std::vector<std::string> lines;
  size_t position = 0;
  for (size_t i = 0; i < contenders.size(); ++i) {
    const Contender &each = contenders[i];
    if (&each == winner) position = i;
    else
      lines.push_back(
          concat(each.variant.name, ": ", each.objections.empty() ? otherwise : join(each.objections, "; ")));
  }
  if (winner == nullptr) throw Error(BERTH_ERROR_NO_DEVICE, "no variant can run\n  " + join(lines, "\n  "));
  for (const std::string &line : lines) runtime.settings.log.write(BERTH_LOG_INFO, "passing over ", line);
  return {position, device, join(lines, "\n")};
}

} // namespace berth
