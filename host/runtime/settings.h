// A runtime's options, with the environment's values where the program gave none.
#pragma once

#include "execution/cache.h"
#include "matching/filter.h"
#include "matching/launcher.h"
#include "worker/helper.h"

#include <berth/api/runtime.h>

namespace berth {

enum class Isolation { as_needed, always, never };

struct Settings {
  // Throws ERROR_ARGUMENT, naming the setting.
  explicit Settings(const berth_options &options);

  Log log;
  Trace trace;
  Filter filter;
  std::string plugin_path;
  std::filesystem::path own_folder; // berth/, beside libberth.
  worker::HelperSettings helper;
  Isolation isolation;
  Cache cache;
  std::vector<std::string> quarantine; // Each is "kernel@fingerprint".
  std::optional<LocalRank> local_rank; // Empty unless the process is one of several ranks.
};

} // namespace berth
