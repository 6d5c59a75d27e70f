// A runtime's backends, each asked for its devices only when somebody needs them.
#pragma once

#include "matching/seats.h"
#include "runtime/device.h"
#include "worker/probe.h"

namespace berth {

inline bool selects(const Selector &selector, const Device &device) {
  return selector.matches(device.backend.name(), device.index, device.description.info.kind);
}
inline bool selects_any(const Selector &selector, const std::vector<Device *> &devices) {
  return std::ranges::any_of(devices, [&](const Device *device) { return selects(selector, *device); });
}

// For a device that is hidden.
inline std::string why_hidden(const Device &device) { return concat(device.id, " is hidden: ", device.hidden); }

class Inventory {
public:
  using Wanted = std::function<bool(const Backend &)>;
  static bool all(const Backend & /*backend*/) { return true; }

  Inventory(const Settings &settings, HostSide &host) : settings_(settings), host_(host) {}

  // The caller holds os::lock_state().
  void add(const Plugin &plugin, const BackendManifest &manifest) {
    backends_.emplace_back(plugin, manifest, settings_, host_);
  }

  // The wanted backends, surveyed.
  std::vector<Backend *> backends(const Wanted &wanted);
  // Their devices, the hidden ones included, in the order of choice.
  std::vector<Device *> devices(const Wanted &wanted);
  // Its standing among its equals, for this process's local rank.
  Seat seat_of(const Device &device) const;
  // Throws ERROR_NOT_FOUND, with the reason.
  Device &find(std::string_view id);
  // Surveys again each backend that has been surveyed.
  void rescan();
  // The wanted backends as they are. `wanted` is called under os::lock_state().
  std::vector<Backend *> select(const Wanted &wanted);

  std::atomic<uint64_t> surveys{0}; // How many have ended.

private:
  Device &search(std::string_view id);
  void survey(const Wanted &wanted);
  void seat_ranks(uint32_t local_rank);
  void accept(Backend &backend, worker::Probe probe);
  void accept_here(Backend &backend);
  void add_devices(Backend &backend, Source &source, const std::vector<Description> &found,
                   std::vector<const Device *> &present);
  std::string hiding_reason(const Backend &backend, const Description &device) const;

  const Settings &settings_;
  HostSide &host_;
  os::Gate surveying_;
  std::deque<Backend> backends_;
  std::map<const Device *, Seat> seats_; // Empty unless the process is one of several ranks.
};

} // namespace berth
