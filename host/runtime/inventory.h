// A runtime's backends, each asked for its devices only when somebody needs them.
#pragma once

#include "runtime/device.h"
#include "runtime/settings.h"

namespace berth {

class Inventory {
public:
  using Wanted = std::function<bool(const Backend &)>;
  static bool all(const Backend & /*backend*/) { return true; }

  explicit Inventory(const Settings &settings) : settings_(settings) {}

  // The caller holds os::lock_state().
  void add(const Plugin &plugin, const BackendManifest &manifest) { backends_.emplace_back(plugin, manifest, settings_.log); }

  // The wanted backends, surveyed.
  std::vector<Backend *> backends(const Wanted &wanted);
  // Their devices, the hidden ones included, in the order of choice.
  std::vector<Device *> devices(const Wanted &wanted);
  // Throws ERROR_NOT_FOUND, with the reason.
  Device &find(std::string_view id);

private:
  std::vector<Backend *> select(const Wanted &wanted);
  void survey(const Wanted &wanted);
  void accept(Backend &backend, Survey survey);
  std::string hiding_reason(const Backend &backend, const Description &device) const;

  const Settings &settings_;
  os::Gate surveying_;
  std::deque<Backend> backends_;
};

} // namespace berth
