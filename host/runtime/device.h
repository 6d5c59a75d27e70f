// A backend and its devices, as a runtime keeps them. What changes is guarded by os::lock_state().
#pragma once

#include "execution/context.h"
#include "loading/survey.h"

#include <deque>

namespace berth {

struct Backend;

class Device {
public:
  Device(Backend &backend, uint32_t index, Description description);

  // Starts the driver and opens the device the first time.
  std::shared_ptr<Context> context();

  // Takes the device out of use. Calls that are running on it keep its context until they end.
  void retire(const std::string &reason);
  bool is_retired() const { return retired_.load(std::memory_order_relaxed); }
  std::string retirement() const;

  bool in_place() const { return (description.info.flags & BERTH_DEVICE_IN_PLACE) != 0; }

  Backend &backend;
  const uint32_t index;
  const std::string id;
  Description description;
  std::optional<size_t> tier; // Its place in the filter. Empty if it is left out.
  std::string hidden;         // Why a visibility rule hides it. Empty if none does.

private:
  std::shared_ptr<Context> open();

  os::Gate opening_;
  std::shared_ptr<Context> context_;
  std::atomic<bool> retired_{false};
  std::string retirement_;
};

// Whether `a` is tried before `b`.
bool ranks_before(const Device *a, const Device *b);

struct Backend {
  Backend(const Plugin &plugin, BackendManifest manifest, const Log &log)
      : plugin(plugin), manifest(std::move(manifest)), log(log) {}

  // Starts it the first time.
  std::shared_ptr<Driver> driver();

  const std::string &name() const { return plugin.manifest.name; }

  const Plugin &plugin;
  const BackendManifest manifest;
  const Log &log;
  bool surveyed = false;
  std::optional<Error> problem; // Why it has no devices.
  std::deque<Device> devices;

private:
  os::Gate starting_;
  std::shared_ptr<Driver> driver_;
};

} // namespace berth
