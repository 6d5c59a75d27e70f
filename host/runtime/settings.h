// A runtime's options, with the environment's values where the program gave none.
#pragma once

#include "loading/probe.h"
#include "matching/filter.h"

#include <berth/api/runtime.h>

namespace berth {

struct Settings {
  // Throws ERROR_ARGUMENT, naming the setting.
  explicit Settings(const berth_options &options);

  Log log;
  Filter filter;
  std::string plugin_path;
  std::filesystem::path own_folder; // berth/, beside libberth.
  ProbeSettings probe;
};

} // namespace berth
