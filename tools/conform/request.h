// What `berth conform` asks of berth-conform, which takes it as JSON.
#pragma once

#include <nlohmann/json.hpp>

namespace berth::conform {

struct Request {
  std::string plugin;
  std::vector<std::string> packs;
  std::vector<std::string> rules; // Names of rules or of their groups. Empty for all.
  int device = -1;                // Negative for all.
  int timeout_seconds = 60;       // For each rule, and for each kernel of the results.
  bool json = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, plugin, packs, rules, device, timeout_seconds, json)

} // namespace berth::conform
