// Asking drivers for their devices from helper processes, so that one that crashes, hangs or prints does no harm.
#pragma once

#include "loading/log.h"
#include "loading/plugin.h"
#include "loading/survey.h"

#include <chrono>
#include <span>

namespace berth {

struct ProbeSettings {
  std::string helper; // Its path.
  std::chrono::milliseconds timeout{};
};

// One survey for each plugin. They are asked in parallel.
std::vector<Survey> probe(std::span<const Plugin *const> plugins, const ProbeSettings &settings, const Log &log);

} // namespace berth
