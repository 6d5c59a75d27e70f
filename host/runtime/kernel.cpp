#include "runtime/kernel.h"

#include "matching/fit.h"
#include "matching/match.h"
#include "runtime/runtime.h"
#include "signature/words.h"

#include <algorithm>

namespace berth {
namespace {

// A rank has only a share of the processors, and so its times are not those of a process that is alone.
std::string timings_name(const Runtime &runtime, const Signature &signature) {
  const std::optional<LocalRank> &local = runtime.settings.local_rank;
  return local ? concat(signature.text, " among ", local->count) : signature.text;
}

} // namespace

Route::Route(Device &device, const KernelImage &source, Verdict verdict)
    : device(device), source(source), matched(std::move(verdict)),
      takes_any_size(berth::takes_any_size(source.image, device.description.info)) {}

Verdict Route::verdict() const {
  const auto lock = os::lock_state();
  return settled_.value_or(matched);
}

berth_program *Route::load(Context &on, const Signature &signature) try {
  berth_program *const loaded = on.program(signature, source.image, source.origin);
  const auto lock = os::lock_state();
  has_loaded = true;
  if (matched.kind == Verdict::unknown)
    settled_ = {Verdict::fits, "fits", concat("the ", source.name, " fits ", device.id, ", which has loaded it")};
  return loaded;
} catch (const Error &error) {
  if (error.code == BERTH_ERROR_INCOMPATIBLE) {
    const auto lock = os::lock_state();
    settled_ = reject("load", concat(device.id, " refused the ", source.name, ": ", error.with_remedy()));
    refused_ = true;
  }
  throw;
}

Kernel::Kernel(Runtime &runtime, Signature declared)
    : runtime(runtime), signature(std::move(declared)),
      habits(runtime.settings.cache, timings_name(runtime, signature)), tiers_(runtime.settings.filter.tiers.size()) {
  info = {signature.name.c_str(), signature.text.c_str(), static_cast<uint32_t>(signature.parameters.size()),
          static_cast<uint32_t>(signature.axes.size())};
  for (const Parameter &parameter : signature.parameters) {
    if (parameter.is_array()) array_positions |= 1U << parameters.size();
    uint32_t axes = 0;
    for (size_t axis = 0; axis < signature.axes.size(); ++axis)
      if (signature.axes[axis].uses(parameters.size())) axes |= 1U << axis;
    const bool varies = std::ranges::count(parameter.extent.steps, Formula::Op::parameter, &Formula::Step::op) != 0;
    parameters.push_back({parameter.name.c_str(), type_name(parameter.type), parameter.type, parameter.role, axes,
                          parameter.is_size || varies ? 1U : 0U});
  }
}

void Kernel::add(KernelImage image) {
  const std::string plain = image.image.name();
  image.name = plain;
  for (int copy = 2; std::ranges::count(images_, image.name, &KernelImage::name) != 0; ++copy)
    image.name = concat(plain, " #", copy);
  KernelImage &added = images_.emplace_back(std::move(image));
  added.info = {added.name.c_str(), added.image.format.c_str(), added.image.target.c_str(),
                added.origin != nullptr ? added.origin->manifest.name.c_str() : "(registered)"};
  forget_candidates();
}

void Kernel::forget_candidates() {
  ++revision;
  habits.forget_small();
  fitting_.clear();
  for (std::atomic<const Routes *> &tier : tiers_) tier = nullptr;
}

const berth_image_info *Kernel::image_at(size_t index) const {
  const auto lock = os::lock_state();
  return index < images_.size() ? &images_[index].info : nullptr;
}

Verdict Kernel::judge(KernelImage &source, const Device &device) {
  if (std::ranges::contains(runtime.settings.quarantine, concat(signature.name, "@", device.fingerprint)))
    return reject("quarantine",
                  concat("BERTH_QUARANTINE keeps ", signature.name, " off ", device.id, " while it has this driver"));
  try {
    if (!source.facts && source.damage.empty()) source.facts = inspect(signature, source.image);
  } catch (const Error &error) {
    source.damage = error.with_remedy();
  }
  if (!source.facts)
    return reject("damaged",
                  concat("the ", source.name, " from ", source.info.origin, " is unusable: ", source.damage));
  return match(signature, source.image, *source.facts, device.id, device.description);
}

Routes Kernel::routes_to(Device &device) {
  Routes routes;
  const auto lock = os::lock_state();
  // Newest first, so that of two equals from one origin the later wins.
  for (size_t i = images_.size(); i-- > 0;) {
    KernelImage &source = images_[i];
    if (!loads_format(device.description, source.image.format)) continue;
    auto found = routes_.find({&device, &source});
    if (found == routes_.end())
      found = routes_.try_emplace({&device, &source}, device, source, judge(source, device)).first;
    routes.push_back(&found->second);
  }
  const auto key = [](const Route *route) {
    const KernelImage &source = route->source;
    const auto rank = source.facts ? preference(source.image, *source.facts) : std::array<int64_t, 3>{INT32_MIN, 0, 0};
    return std::make_tuple(route->matched.kind == Verdict::rejected, -rank[0], -rank[1], -rank[2],
                           std::string_view(source.info.origin));
  };
  std::ranges::stable_sort(routes, {}, key);
  return routes;
}

// The caller holds the lock.
const Routes &Kernel::keep(Routes routes) {
  const auto known = std::ranges::find(lists_, routes);
  return known != lists_.end() ? *known : lists_.emplace_back(std::move(routes));
}

const Routes &Kernel::fitting(Device &device) {
  if (const auto lock = os::lock_state(); fitting_.contains(&device)) return *fitting_[&device];
  const uint64_t before = revision;
  Routes found = routes_to(device);
  std::erase_if(found, [](const Route *route) { return route->matched.kind == Verdict::rejected; });
  const auto lock = os::lock_state();
  const Routes &list = keep(std::move(found));
  if (before == revision) fitting_[&device] = &list;
  return list;
}

bool Kernel::could_use(const Backend &backend, size_t tier) const {
  const auto loadable = [&](const KernelImage &source) {
    return std::ranges::contains(backend.manifest.formats, source.image.format);
  };
  return runtime.settings.filter.may_hold(tier, backend.name(), backend.manifest.kind_bits()) &&
         std::ranges::any_of(images_, loadable);
}

const Routes &Kernel::find_candidates(size_t tier) {
  const uint64_t before = revision;
  Routes found;
  for (Device *device : runtime.inventory.devices([&](const Backend &backend) { return could_use(backend, tier); })) {
    if (device->tier != tier || !device->hidden.empty()) continue;
    found.append_range(fitting(*device));
  }
  if (const Filter &filter = runtime.settings.filter; found.empty() && !filter.automatic)
    runtime.settings.log.write(BERTH_LOG_WARNING, signature.name, ": skipping '", filter.tiers[tier].text, "' in ",
                               filter.source, ", which matches no device that can run it");

  const auto lock = os::lock_state();
  const Routes &list = keep(std::move(found));
  if (before == revision) tiers_[tier].store(&list, std::memory_order_release);
  return list;
}

} // namespace berth
