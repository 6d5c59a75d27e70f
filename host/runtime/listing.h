// The plugins and devices of a runtime, in the form that the C API hands out.
#pragma once

#include <berth/api/inventory.h>

#include <map>
#include <set>
#include <string>
#include <vector>

namespace berth {

class Device;
class Runtime;
struct Backend;
struct PluginRecord;

class Listing {
public:
  struct Snapshot {
    std::vector<berth_plugin_info> plugins;
    std::vector<berth_device> devices;
    std::vector<const char *> unmatched;
    std::vector<Device *> sources; // Of `devices`.
  };

  explicit Listing(Runtime &runtime) : runtime_(runtime) {}

  // Surveys every backend. The result never changes, and lives as long as the runtime.
  const Snapshot &current();
  // A copy that lives as long as the runtime. The caller holds os::lock_state().
  const char *keep(const std::string &text) { return texts_.insert(text).first->c_str(); }

private:
  // The caller of these holds os::lock_state().
  static bool holds(const Snapshot &snapshot, size_t plugins);
  berth_plugin_info describe(const PluginRecord &record, const std::vector<Backend *> &backends);
  berth_device describe(const Device &device, const std::vector<Device *> &all, unsigned pool_threads,
                        const std::string &trouble);

  Runtime &runtime_;
  std::map<std::string, Snapshot> snapshots_; // By all that can change, so that an equal one is not kept twice.
  std::set<std::string> texts_;
  const Snapshot *latest_ = nullptr;
  uint64_t surveys_ = 0; // The inventory's count when that was made.
};

} // namespace berth
