// Asking drivers for their devices from helper processes, so that one that crashes, hangs or prints does no harm.
#pragma once

#include "worker/helper.h"

namespace berth::worker {

struct Probe {
  // Those that have devices, still running: one for all of the plugin's drivers if they work together, or else one for
  // each driver that works alone.
  std::vector<std::shared_ptr<Helper>> helpers;
  std::optional<Error> problem; // Why there are none, or why the drivers are apart.
};

// One for each plugin. They are asked in parallel.
std::vector<Probe> probe(std::span<const Plugin *const> plugins, const HelperSettings &settings, const Log &log);

} // namespace berth::worker
