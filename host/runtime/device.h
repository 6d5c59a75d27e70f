// A backend and its devices, as a runtime keeps them. What changes is guarded by os::lock_state().
#pragma once

#include "execution/context.h"
#include "runtime/source.h"

#include <deque>

namespace berth {

struct Backend;

class Device {
public:
  // `place` is its index among the source's own devices.
  Device(Backend &backend, Source &source, uint32_t place, uint32_t index, Description description);

  // Starts the driver and opens the device, if that has not been done or has been undone. Calls that are running keep
  // the context that they have.
  std::shared_ptr<Context> context();
  // Its driver in the program's process, and a context of that, for handles to cross. `native` is the program's
  // context, or null for any. It becomes the one that other calls use too. These throw if the backend cannot share.
  std::shared_ptr<Driver> shared_driver();
  std::shared_ptr<Context> shared_context(void *native);
  // context(), if that would start nothing, and otherwise null.
  std::shared_ptr<Context> open_context() const;
  // The caller holds the lock.
  bool is_open() const { return context_ != nullptr && (in_place() || source.is_current(context_->driver())); }
  // This device with its driver in a worker, where a kernel can be stopped. One that works in place stays so for other
  // calls, and a stand-in with the same id is returned. Throws if it cannot have a worker.
  Device &in_worker();

  // `used` is null if the device did not open. If the error leaves it beyond use, the next call starts afresh in a
  // worker, or if that is not possible or keeps failing, the device is retired.
  void note_failure(Context *used, const Error &error);
  // Gives `used` up, as after a missed deadline, which is no fault of the device's.
  void restart(Context *used, const std::string &reason);
  void note_success() {
    if (losses_.load(std::memory_order_relaxed) != 0) losses_ = 0;
  }
  void retire(const std::string &reason);
  // The caller holds the lock, and destroys what is added to `stale` after releasing it.
  void revive(std::vector<std::shared_ptr<void>> &stale);
  bool is_retired() const { return retired_.load(std::memory_order_relaxed); }
  std::string retirement() const;

  bool in_place() const { return (description.info.flags & BERTH_DEVICE_IN_PLACE) != 0; }
  bool is(const Description &other) const { return other.name == description.name && other.uuid == description.uuid; }

  Backend &backend;
  Source &source;
  const uint32_t place, index;
  const std::string id;
  const std::string fingerprint; // Of the backend, the model and the driver's version.
  Description description;
  std::optional<size_t> tier; // Its place in the filter. Empty if it is left out.
  std::string hidden;         // Why a visibility rule hides it. Empty if none does.

private:
  std::shared_ptr<Context> open();
  std::shared_ptr<Context> open_with(const std::shared_ptr<Driver> &driver, void *native);

  os::Gate opening_;
  std::shared_ptr<Context> context_;
  std::vector<std::weak_ptr<Context>> shared_; // Guarded by `opening_`.
  std::unique_ptr<Source> stand_in_source_;
  std::unique_ptr<Device> stand_in_;
  std::atomic<int> losses_{0}; // Since the last call that succeeded.
  std::atomic<bool> retired_{false};
  std::string retirement_;
};

// Whether `a` is tried before `b`.
bool ranks_before(const Device *a, const Device *b);

struct Backend {
  Backend(const Plugin &plugin, BackendManifest manifest, const Settings &settings, HostSide &host)
      : plugin(plugin), manifest(std::move(manifest)), settings(settings), host(host) {}

  const std::string &name() const { return plugin.manifest.name; }
  // Why it has no devices, if so. Takes the lock.
  std::optional<Error> failure() const {
    const auto lock = os::lock_state();
    return devices.empty() ? problem : std::nullopt;
  }

  const Plugin &plugin;
  const BackendManifest manifest;
  const Settings &settings;
  HostSide &host;
  bool surveyed = false;
  double repaid = 0;                // How much of its start the calls that did without it have paid for.
  std::optional<Error> problem;     // With it, or with some of its drivers.
  std::vector<std::string> changes; // What its drivers do to a process.
  std::deque<Source> sources;
  std::deque<Device> devices; // One that is gone stays, retired, so that an id never changes its meaning.
};

} // namespace berth
