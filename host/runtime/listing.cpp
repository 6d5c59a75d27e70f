#include "runtime/listing.h"

#include "runtime/runtime.h"
#include "signature/words.h"

#include <ranges>

namespace berth {
namespace {

std::string notes_on(const Backend &backend) {
  std::vector<std::string> notes;
  if (backend.problem) notes.emplace_back(backend.problem->what());
  if (!backend.changes.empty()) notes.push_back("its driver " + join(backend.changes, ", and "));
  for (const Device &device : backend.devices)
    if (!device.hidden.empty()) notes.push_back(why_hidden(device));
  return join(notes, "; ");
}

} // namespace

const Listing::Snapshot &Listing::current() {
  const uint64_t surveys = runtime_.inventory.surveys;
  const std::vector<const PluginRecord *> records = runtime_.plugins();
  if (const auto lock = os::lock_state(); latest_ != nullptr && surveys == surveys_ && holds(*latest_, records.size()))
    return *latest_;

  const std::vector<Backend *> backends = runtime_.inventory.backends(Inventory::all);
  const uint64_t surveys_seen = runtime_.inventory.surveys;
  std::vector<Device *> devices = runtime_.inventory.devices(Inventory::all);
  std::erase_if(devices, [](const Device *device) { return !device->hidden.empty(); });
  const unsigned threads = runtime_.host.pool.threads();
  std::vector<std::string> troubles(devices.size());
  std::ranges::transform(devices, troubles.begin(),
                         [](const Device *device) { return device->is_retired() ? device->retirement() : ""; });

  const auto lock = os::lock_state();
  Snapshot snapshot;
  std::string state;
  for (const PluginRecord *record : records)
    state += concat(snapshot.plugins.emplace_back(describe(*record, backends)).reason, "\n");
  for (const auto &[device, trouble] : std::views::zip(devices, troubles)) {
    const berth_device &listed = snapshot.devices.emplace_back(describe(*device, devices, threads, trouble));
    state += concat(listed.id, listed.trouble, listed.isolated, "\n");
  }
  const Filter &filter = runtime_.settings.filter;
  for (const std::vector<Selector> *selectors : {&filter.tiers, &filter.removed})
    for (const Selector &selector : *selectors)
      if (!selector.text.empty() && !selects_any(selector, devices))
        snapshot.unmatched.push_back(selector.text.c_str());
  snapshot.sources = std::move(devices);
  surveys_ = surveys_seen;
  latest_ = &snapshots_.try_emplace(state, std::move(snapshot)).first->second;
  return *latest_;
}

// Between surveys, all that can happen is that a plugin is added, or a device fails or moves to a worker.
bool Listing::holds(const Snapshot &snapshot, size_t plugins) {
  return snapshot.plugins.size() == plugins &&
         std::ranges::equal(snapshot.devices, snapshot.sources, [](const berth_device &listed, const Device *device) {
           return (listed.trouble[0] != '\0') == device->is_retired() &&
                  (listed.isolated != 0) == device->source.is_isolated;
         });
}

berth_plugin_info Listing::describe(const PluginRecord &record, const std::vector<Backend *> &backends) {
  const auto found =
      std::ranges::find(backends, record.plugin.get(), [](const Backend *backend) { return &backend->plugin; });
  const Backend *const backend = found != backends.end() ? *found : nullptr;
  const std::optional<Error> &problem = backend != nullptr ? backend->problem : record.problem;
  const size_t images = record.plugin != nullptr ? record.plugin->manifest.images.size() : 0;
  const bool is_loaded = backend != nullptr ? !backend->devices.empty() : !problem;
  const std::string reason = backend != nullptr ? notes_on(*backend) : problem ? problem->what() : "";
  return {record.name.c_str(),           record.path.c_str(), is_loaded ? 1U : 0U,
          static_cast<uint32_t>(images), keep(reason),        keep(problem ? problem->remedy : "")};
}

berth_device Listing::describe(const Device &device, const std::vector<Device *> &all, unsigned pool_threads,
                               const std::string &trouble) {
  const berth_device_info &info = device.description.info;
  const Device *const first = *std::ranges::find_if(all, [&](const Device *other) {
    return other == &device || same_hardware(other->description, device.description);
  });
  const unsigned threads = (info.flags & BERTH_DEVICE_PARALLEL) != 0 ? pool_threads : 1;
  return {device.id.c_str(),
          kind_name(info.kind),
          first->id.c_str(),
          device.tier ? 1U : 0U,
          device.in_place() ? threads : 0,
          &info,
          device.fingerprint.c_str(),
          keep(trouble),
          device.source.is_isolated ? 1U : 0U};
}

} // namespace berth
