#include "runtime/listing.h"

#include "runtime/runtime.h"
#include "signature/words.h"

namespace berth {
namespace {

std::string notes_on(const Backend &backend) {
  std::vector<std::string> notes;
  if (backend.problem) notes.emplace_back(backend.problem->what());
  if (!backend.changes.empty()) notes.push_back("its driver " + join(backend.changes, ", and "));
  for (const Device &device : backend.devices)
    if (!device.hidden.empty()) notes.push_back(concat(device.id, " is hidden: ", device.hidden));
  return join(notes, "; ");
}

bool is_matched(const Selector &selector, const std::vector<Device *> &devices) {
  return std::ranges::any_of(devices, [&](const Device *device) {
    return selector.matches(device->backend.name(), device->index, device->description.info.kind);
  });
}

} // namespace

const Listing::Snapshot &Listing::current() {
  const std::vector<const PluginRecord *> records = runtime_.plugins();
  const std::vector<Backend *> backends = runtime_.inventory.backends(Inventory::all);
  std::vector<Device *> devices = runtime_.inventory.devices(Inventory::all);
  std::erase_if(devices, [](const Device *device) { return !device->hidden.empty(); });
  const unsigned threads = runtime_.host.pool.threads();

  std::vector<std::string> troubles(devices.size());
  std::ranges::transform(devices, troubles.begin(),
                         [](const Device *device) { return device->is_retired() ? device->retirement() : ""; });

  const auto lock = os::lock_state();
  Snapshot snapshot;
  std::string state;
  for (const PluginRecord *record : records) {
    const auto found =
        std::ranges::find(backends, record->plugin.get(), [](const Backend *backend) { return &backend->plugin; });
    const Backend *const backend = found != backends.end() ? *found : nullptr;
    const std::optional<Error> &problem = backend != nullptr ? backend->problem : record->problem;
    const size_t images = record->plugin != nullptr ? record->plugin->manifest.images.size() : 0;
    const bool is_loaded = backend != nullptr ? !backend->devices.empty() : !problem;
    const std::string reason = backend != nullptr ? notes_on(*backend) : problem ? problem->what() : "";
    snapshot.plugins.push_back({record->name.c_str(), record->path.c_str(), is_loaded ? 1U : 0U,
                                static_cast<uint32_t>(images), keep(reason), keep(problem ? problem->remedy : "")});
    state += concat(reason, "\n");
  }
  for (const Device *device : devices) {
    const berth_device_info &info = device->description.info;
    const Device *const first = *std::ranges::find_if(devices, [&](const Device *other) {
      return other == device || same_hardware(other->description, device->description);
    });
    snapshot.devices.push_back({device->id.c_str(), kind_name(info.kind), first->id.c_str(), device->tier ? 1U : 0U,
                                !device->in_place()                         ? 0
                                : (info.flags & BERTH_DEVICE_PARALLEL) != 0 ? threads
                                                                            : 1,
                                &info, device->fingerprint.c_str(), keep(troubles[snapshot.devices.size()]),
                                device->source.is_isolated ? 1U : 0U});
    state += concat(device->id, snapshot.devices.back().trouble, snapshot.devices.back().isolated, "\n");
  }
  const Filter &filter = runtime_.settings.filter;
  for (const std::vector<Selector> *selectors : {&filter.tiers, &filter.removed})
    for (const Selector &selector : *selectors)
      if (!selector.text.empty() && !is_matched(selector, devices)) snapshot.unmatched.push_back(selector.text.c_str());
  return snapshots_.try_emplace(state, std::move(snapshot)).first->second;
}

} // namespace berth
