// The plugins and devices of a runtime, in the form that the C API hands out.
#pragma once

#include <berth/api/inventory.h>

#include <map>
#include <set>
#include <string>
#include <vector>

namespace berth {

class Runtime;

class Listing {
public:
  struct Snapshot {
    std::vector<berth_plugin_info> plugins;
    std::vector<berth_device> devices;
    std::vector<const char *> unmatched;
  };

  explicit Listing(Runtime &runtime) : runtime_(runtime) {}

  // Surveys every backend. The result never changes, and lives as long as the runtime.
  const Snapshot &current();
  // A copy that lives as long as the runtime. The caller holds os::lock_state().
  const char *keep(const std::string &text) { return texts_.insert(text).first->c_str(); }

private:
  Runtime &runtime_;
  std::map<std::string, Snapshot> snapshots_; // By all that can change, so that an equal one is not kept twice.
  std::set<std::string> texts_;
};

} // namespace berth
