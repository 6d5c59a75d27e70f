#include "runtime/inventory.h"

#include "signature/words.h"

#include <algorithm>
#include <ranges>

namespace berth {
namespace {

bool rule_applies(const Backend &backend) {
  const VisibilityRule &rule = backend.manifest.visibility;
  return !rule.variable.empty() && os::environment(rule.variable.c_str());
}

bool has_gpus(const Backend &backend) {
  return std::ranges::any_of(backend.manifest.kinds, [](const std::string &kind) { return is_gpu(kind_named(kind)); });
}

Source &source_for(Backend &backend, const InstalledDriver &installed) {
  const auto lock = os::lock_state();
  const auto known = std::ranges::find(backend.sources, installed.setting,
                                       [](const Source &source) { return source.installed.setting; });
  return known != backend.sources.end() ? *known
                                        : backend.sources.emplace_back(backend.plugin, backend.settings, installed);
}

void conclude(Backend &backend, std::optional<Error> problem, const std::vector<const Device *> &present) {
  if (problem)
    backend.settings.log.write(problem->code == BERTH_ERROR_ABSENT ? BERTH_LOG_INFO : BERTH_LOG_WARNING, backend.name(),
                               ": ", problem->with_remedy());
  // Only a survey changes the list, so this one may read it without the lock.
  for (Device &device : backend.devices)
    if (!std::ranges::contains(present, &device))
      device.retire(problem ? problem->what() : "its driver no longer lists it");
  const auto lock = os::lock_state();
  backend.problem = std::move(problem);
  backend.surveyed = true;
}

} // namespace

std::vector<Backend *> Inventory::select(const Wanted &wanted) {
  std::vector<Backend *> selected;
  const auto lock = os::lock_state();
  for (Backend &backend : backends_)
    if (wanted(backend)) selected.push_back(&backend);
  return selected;
}

std::vector<Backend *> Inventory::backends(const Wanted &wanted) {
  std::vector<Backend *> selected = select(wanted);
  const auto pending = [&](const Backend &backend) {
    return !backend.surveyed && std::ranges::contains(selected, &backend);
  };
  if (!select(pending).empty()) {
    const std::lock_guard surveying(surveying_);
    survey(pending);
  }
  return selected;
}

void Inventory::survey(const Wanted &wanted) {
  // Whether a GPU may be used depends on the backends that have a visibility rule, so those come first.
  const bool gpus = !select([&](const Backend &backend) { return wanted(backend) && has_gpus(backend); }).empty();
  std::vector<Backend *> pending = select(
      [&](const Backend &backend) { return wanted(backend) || (gpus && !backend.surveyed && rule_applies(backend)); });
  std::ranges::stable_partition(pending, [](const Backend *backend) { return rule_applies(*backend); });

  std::vector<const Plugin *> plugins;
  for (const Backend *backend : pending)
    if (is_probed(backend->plugin)) plugins.push_back(&backend->plugin);
  std::vector<worker::Probe> probes = worker::probe(plugins, settings_.helper, settings_.log);
  auto next = probes.begin();
  for (Backend *backend : pending)
    is_probed(backend->plugin) ? accept(*backend, std::move(*next++)) : accept_here(*backend);
  if (settings_.local_rank) seat_ranks(settings_.local_rank->rank);
  ++surveys;
}

// Each entry of BERTH_DEVICES is shared out by itself, so an id has nothing to share.
void Inventory::seat_ranks(uint32_t local_rank) {
  const auto lock = os::lock_state();
  std::map<size_t, std::vector<const Device *>> tiers;
  for (const Backend &backend : backends_)
    for (const Device &device : backend.devices)
      if (device.tier && device.hidden.empty() && is_gpu(device.description.info.kind))
        tiers[*device.tier].push_back(&device);
  for (auto &[tier, devices] : tiers) {
    std::ranges::sort(devices, ranks_before);
    const auto description = [](const Device *device) { return &device->description; };
    const std::vector<const Description *> gpus(std::from_range, std::views::transform(devices, description));
    for (const auto &[device, seat] : std::views::zip(devices, assign_seats(gpus, local_rank))) seats_[device] = seat;
  }
}

Seat Inventory::seat_of(const Device &device) const {
  const auto lock = os::lock_state();
  const auto found = seats_.find(&device);
  return found != seats_.end() ? found->second : Seat{};
}

void Inventory::rescan() {
  const std::lock_guard surveying(surveying_);
  survey([](const Backend &backend) { return backend.surveyed && is_probed(backend.plugin); });
}

void Inventory::accept(Backend &backend, worker::Probe probe) {
  // Without workers there is no way to load one driver and not its siblings.
  if (probe.problem && !probe.helpers.empty() && settings_.isolation == Isolation::never) {
    probe.helpers.clear();
    probe.problem->remedy += ", or leave BERTH_ISOLATE unset so that the other drivers can run in workers";
  }
  std::vector<const Device *> present;
  std::vector<std::string> changes;
  for (const std::shared_ptr<worker::Helper> &helper : probe.helpers) {
    Source &source = source_for(backend, helper->driver);
    source.adopt(helper);
    add_devices(backend, source, helper->survey.devices, present);
    changes.append_range(helper->survey.changes);
  }
  (os::lock_state(), backend.changes.swap(changes));
  conclude(backend, std::move(probe.problem), present);
}

void Inventory::accept_here(Backend &backend) {
  std::vector<const Device *> present;
  std::optional<Error> problem;
  Source &source = source_for(backend, {});
  guard([&] { add_devices(backend, source, source.driver()->devices, present); },
        [&](berth_status code, const char *message, const char *remedy, bool) {
          problem.emplace(code, message, remedy);
        });
  conclude(backend, std::move(problem), present);
}

void Inventory::add_devices(Backend &backend, Source &source, const std::vector<Description> &found,
                            std::vector<const Device *> &present) {
  std::vector<std::shared_ptr<void>> stale; // Destroyed after the lock is released.
  const auto lock = os::lock_state();
  for (uint32_t place = 0; place < found.size(); ++place) {
    Description description = source.is_isolated ? worker::through_worker(found[place]) : found[place];
    const std::string hidden = hiding_reason(backend, description);
    const auto is_it = [&](const Device &known) {
      return &known.source == &source && known.place == place && known.is(description) && known.hidden == hidden;
    };
    const auto known = std::ranges::find_if(backend.devices, is_it);
    if (known != backend.devices.end()) {
      if (known->is_retired()) known->revive(stale);
      present.push_back(&*known);
      continue;
    }
    Device &device = backend.devices.emplace_back(backend, source, place, static_cast<uint32_t>(backend.devices.size()),
                                                  std::move(description));
    device.hidden = hidden;
    device.tier = settings_.filter.tier_of(backend.name(), device.index, device.description.info.kind);
    present.push_back(&device);
  }
}

std::string Inventory::hiding_reason(const Backend &backend, const Description &device) const {
  for (const Backend &owner : backends_) {
    const VisibilityRule &rule = owner.manifest.visibility;
    if (&owner == &backend || rule.vendor != device.info.vendor || !is_gpu(device.info.kind) || !rule_applies(owner))
      continue;
    const auto is_it = [&](const Device &listed) { return same_hardware(listed.description, device); };
    if (std::ranges::none_of(owner.devices, is_it))
      return concat(rule.variable, " is set, and ", owner.name(), " does not list this ", device.name);
  }
  return {};
}

std::vector<Device *> Inventory::devices(const Wanted &wanted) {
  std::vector<Device *> found;
  for (Backend *backend : backends(wanted)) {
    const auto lock = os::lock_state();
    for (Device &device : backend->devices) found.push_back(&device);
  }
  std::ranges::sort(found, ranks_before);
  if (settings_.local_rank)
    std::ranges::stable_sort(found, {}, [&](const Device *device) {
      const Seat seat = seat_of(*device);
      return std::tuple(device->tier.value_or(SIZE_MAX), device->description.info.kind, seat.turn, seat.group);
    });
  return found;
}

Device &Inventory::find(std::string_view id) {
  auto lock = os::lock_state();
  for (Backend &backend : backends_)
    for (Device &device : backend.devices)
      if (device.id == id && device.hidden.empty()) return device;
  lock.unlock();
  return search(id);
}

// For an id that is spelt otherwise, or whose backend has not been asked.
Device &Inventory::search(std::string_view id) {
  const std::string wanted = normalise_name(id), name = wanted.substr(0, wanted.find(':'));
  const auto missing = [&](const std::string &cause) {
    return Error(BERTH_ERROR_NOT_FOUND, concat("there is no device '", id, "': ", cause));
  };
  const std::vector<Backend *> named = backends([&](const Backend &backend) { return backend.name() == name; });
  if (named.empty()) throw missing(concat("no backend is named '", name, "'"));
  if (const std::optional<Error> problem = named[0]->failure()) throw missing(problem->with_remedy());
  const auto lock = os::lock_state();
  std::vector<std::string> ids;
  for (Device &device : named[0]->devices) {
    if (device.id == wanted && !device.hidden.empty()) throw missing(device.hidden);
    if (device.id == wanted) return device;
    ids.push_back(device.id);
  }
  throw missing(concat(name, " has ", join(ids, ", ")));
}

} // namespace berth
