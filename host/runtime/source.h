// Where some of a backend's devices come from: all of its drivers together, or one alone, and in this process or in a
// worker. What changes is guarded by os::lock_state().
#pragma once

#include "runtime/settings.h"
#include "worker/proxy.h"

namespace berth {

class Source {
public:
  Source(const Plugin &plugin, const Settings &settings, InstalledDriver installed, bool is_stand_in = false);

  // Starts it if there is none that this process can use.
  std::shared_ptr<Driver> driver();
  // The same in the program's process, where it then stays unless it fails. Throws if it cannot run there.
  std::shared_ptr<Driver> driver_here();
  // Takes what a probe found, and keeps its process as the worker if one is sure to be needed.
  void adopt(const std::shared_ptr<worker::Helper> &helper);

  // Lets go of a worker that has died while idle, so that the next call does not have to find that out.
  void notice_death();

  bool is_in_worker() const { return (os::lock_state(), is_isolated); }
  // Whether a worker is allowed, and has a file to load.
  bool can_isolate() const;
  // From now on the driver runs in a worker. `used` is not used again, if it is the present one.
  void move_to_worker(const Driver *used);
  // Whether it is still the one that new calls should use.
  bool is_current(const Driver &driver) const { return &driver == driver_.get() && driver.is_usable(); }

  const InstalledDriver installed;
  bool is_isolated = false;

private:
  std::shared_ptr<Driver> start(bool in_worker);

  const Plugin &plugin_;
  const Settings &settings_;
  const bool is_stand_in_; // A worker for a device that otherwise works in place.
  std::vector<int> changed_signals_;
  std::weak_ptr<worker::Helper> helper_;
  std::weak_ptr<Driver> here_; // The last that was started in the program's process.
  os::Clock::time_point looked_;
  os::Gate starting_;
  std::shared_ptr<Driver> driver_;
};

// Whether the plugin's backend is tried in a helper before it is trusted.
inline bool is_probed(const Plugin &plugin) {
  return plugin.manifest.backend && plugin.manifest.backend->probe && !plugin.path.empty();
}

} // namespace berth
