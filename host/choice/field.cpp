#include "choice/field.h"

#include "runtime/runtime.h"

namespace berth {
namespace {

Field make_field(Kernel &kernel) {
  Inventory &inventory = kernel.runtime.inventory;
  const auto is_wanted = [&](const Backend &backend) {
    return kernel.could_use(backend, Filter::gpu_tier) || kernel.could_use(backend, Filter::cpu_tier);
  };
  inventory.backends([&](const Backend &backend) {
    return !backend.manifest.probe && !kernel.could_use(backend, Filter::gpu_tier) && is_wanted(backend);
  });
  Field field{{}, kernel.revision, inventory.surveys};
  // One that is surveyed meanwhile is listed twice until the next call, which does no harm.
  for (Backend *backend : inventory.select([&](const Backend &each) { return !each.surveyed && is_wanted(each); }))
    field.runners.push_back({backend, nullptr, {}, Subject::of(*backend), Subject::of(*backend), false});
  bool has_home = false;
  for (Device *device : inventory.devices([&](const Backend &each) { return each.surveyed && is_wanted(each); })) {
    if (!takes_part(*device)) continue;
    Field::Runner runner{&device->backend, device, {}, Subject::of(*device), Subject::of(device->backend), false};
    for (Route *route : kernel.fitting(*device))
      runner.routes.emplace_back(route, Subject::of(*device, route->source.name));
    if (runner.routes.empty()) continue;
    runner.is_home =
        !has_home && device->tier == Filter::cpu_tier && device->in_place() && !is_probed(device->backend.plugin);
    runner.seat = inventory.seat_of(*device);
    has_home = has_home || runner.is_home;
    field.runners.push_back(std::move(runner));
  }
  // A backend that has not been asked may have a discrete GPU.
  std::ranges::stable_sort(field.runners, {}, [](const Field::Runner &runner) {
    return std::make_tuple(runner.is_home,
                           runner.device != nullptr ? runner.device->description.info.kind
                                                    : berth_device_kind{BERTH_DISCRETE_GPU},
                           -int64_t{runner.backend->manifest.priority}, std::string_view(runner.backend->name()));
  });
  return field;
}

} // namespace

bool takes_part(const Device &device) {
  return device.tier.value_or(SIZE_MAX) <= Filter::cpu_tier && device.hidden.empty();
}

std::shared_ptr<const Field> field_of(Kernel &kernel) {
  std::shared_ptr<const Field> field = (os::lock_state(), kernel.habits.field);
  if (field != nullptr && field->revision == kernel.revision && field->surveys == kernel.runtime.inventory.surveys)
    return field;
  field = std::make_shared<const Field>(make_field(kernel));
  const auto lock = os::lock_state();
  return kernel.habits.field = field;
}

} // namespace berth
