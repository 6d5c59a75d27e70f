#include "runtime/inventory.h"

#include "signature/words.h"

namespace berth {
namespace {

bool rule_applies(const Backend &backend) {
  const VisibilityRule &rule = backend.manifest.visibility;
  return !rule.variable.empty() && os::environment(rule.variable.c_str());
}

bool has_gpus(const Backend &backend) {
  return std::ranges::any_of(backend.manifest.kinds, [](const std::string &kind) { return is_gpu(kind_named(kind)); });
}

Survey survey_here(Backend &backend) {
  Survey survey;
  guard([&] { survey.devices = backend.driver()->devices; },
        [&](berth_status code, const char *message, const char *remedy, bool) { survey.problem.emplace(code, message, remedy); });
  return survey;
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
  const auto pending = [&](const Backend &backend) { return !backend.surveyed && contains(selected, &backend); };
  if (!select(pending).empty()) {
    const std::lock_guard surveying(surveying_);
    survey(pending);
  }
  return selected;
}

void Inventory::survey(const Wanted &wanted) {
  // Whether a GPU may be used depends on the backends that have a visibility rule, so those come first.
  const bool gpus = !select([&](const Backend &backend) { return wanted(backend) && has_gpus(backend); }).empty();
  std::vector<Backend *> pending =
      select([&](const Backend &backend) { return wanted(backend) || (gpus && !backend.surveyed && rule_applies(backend)); });
  std::ranges::stable_partition(pending, [](const Backend *backend) { return rule_applies(*backend); });

  const auto needs_helper = [](const Backend *backend) { return backend->manifest.probe && !backend->plugin.path.empty(); };
  std::vector<const Plugin *> plugins;
  for (const Backend *backend : pending)
    if (needs_helper(backend)) plugins.push_back(&backend->plugin);
  std::vector<Survey> probed = probe(plugins, settings_.probe, settings_.log);
  auto next = probed.begin();
  for (Backend *backend : pending) accept(*backend, needs_helper(backend) ? std::move(*next++) : survey_here(*backend));
}

void Inventory::accept(Backend &backend, Survey survey) {
  if (survey.problem)
    settings_.log.write(survey.problem->code == BERTH_ERROR_ABSENT ? BERTH_LOG_INFO : BERTH_LOG_WARNING, backend.name(), ": ",
                        survey.problem->with_remedy());
  const auto lock = os::lock_state();
  for (Description &description : survey.devices) {
    const auto index = static_cast<uint32_t>(backend.devices.size());
    Device &device = backend.devices.emplace_back(backend, index, std::move(description));
    device.hidden = hiding_reason(backend, device.description);
    device.tier = settings_.filter.tier_of(backend.name(), index, device.description.info.kind);
  }
  backend.problem = std::move(survey.problem);
  backend.surveyed = true;
}

std::string Inventory::hiding_reason(const Backend &backend, const Description &device) const {
  for (const Backend &owner : backends_) {
    const VisibilityRule &rule = owner.manifest.visibility;
    if (&owner == &backend || rule.vendor != device.info.vendor || !is_gpu(device.info.kind) || !rule_applies(owner)) continue;
    const auto is_it = [&](const Device &listed) { return same_hardware(listed.description, device); };
    if (std::ranges::none_of(owner.devices, is_it))
      return concat(rule.variable, " is set, and ", owner.name(), " does not list this ", device.name);
  }
  return {};
}

std::vector<Device *> Inventory::devices(const Wanted &wanted) {
  std::vector<Device *> found;
  for (Backend *backend : backends(wanted))
    for (Device &device : backend->devices) found.push_back(&device);
  std::ranges::sort(found, ranks_before);
  return found;
}

Device &Inventory::find(std::string_view id) {
  const std::string wanted = normalise_name(id), name = wanted.substr(0, wanted.find(':'));
  const auto missing = [&](const std::string &cause) {
    return Error(BERTH_ERROR_NOT_FOUND, concat("there is no device '", id, "': ", cause));
  };
  const std::vector<Backend *> named = backends([&](const Backend &backend) { return backend.name() == name; });
  if (named.empty()) throw missing(concat("no backend is named '", name, "'"));
  if (const std::optional<Error> &problem = named[0]->problem) throw missing(problem->with_remedy());
  std::vector<std::string> ids;
  for (Device &device : named[0]->devices) {
    if (device.id == wanted && !device.hidden.empty()) throw missing(device.hidden);
    if (device.id == wanted) return device;
    ids.push_back(device.id);
  }
  throw missing(concat(name, " has ", join(ids, ", ")));
}

} // namespace berth
