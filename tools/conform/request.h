// What `berth conform` asks of berth-conform.
#pragma once

#include <string>
#include <vector>

namespace berth::conform {

struct Request {
  // As one argument of a command line.
  static Request read(const char *text);
  std::string text() const;

  std::string plugin;
  std::vector<std::string> packs;
  std::vector<std::string> rules; // Names of rules or of their groups. Empty for all.
  int device = -1;                // Negative for all.
  int timeout_seconds = 60;       // For each rule, and for each kernel of the results.
  bool json = false;
};

} // namespace berth::conform
