// Who takes part in the automatic choice for a kernel.
#pragma once

#include "matching/seats.h"
#include "runtime/kernel.h"

namespace berth {

// The devices that the choice is between, in order of rank.
struct Field {
  struct Runner {
    Backend *backend;
    Device *device; // Null for a backend that has not been asked for its devices.
    std::vector<std::pair<Route *, Subject>> routes;
    Subject subject, backend_subject;
    bool is_home; // The CPU: it has no driver to start, and works in place.
    Seat seat = {};
  };

  std::vector<Runner> runners;
  uint64_t revision, surveys; // The kernel's and the inventory's, when it was made.
};

bool takes_part(const Device &device);

// The GPUs and CPUs that are known, and the backends that may have more. It asks only those that have no driver.
std::shared_ptr<const Field> field_of(Kernel &kernel);

} // namespace berth
