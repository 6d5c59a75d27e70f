// Has child processes check the rules, so that a plugin that crashes, hangs or exits costs only one rule.
#pragma once

#include "rule.h"

#include <chrono>
#include <functional>
#include <map>
#include <vector>

namespace berth::conform {

struct Finding {
  std::string rule;
  std::string device; // Empty if the rule is about the whole plugin.
  char result;        // A channel::Kind.
  std::string reason;
};

class Supervisor {
public:
  // The command line of a child that checks a stage's rules from the one at `first` on.
  using Command = std::function<std::vector<std::string>(Stage stage, uint32_t device, size_t first)>;

  Supervisor(Command command, std::vector<std::string> chosen, std::chrono::seconds timeout);

  // Checks the plugin, and then the device with that index, or each if it is negative.
  void run(int only_device);
  bool has_failure() const;

  std::vector<Finding> findings;
  std::vector<std::pair<std::string, std::string>> devices; // The id and name of each that was checked.
  std::vector<std::string> absences;                        // Why others were not.

private:
  class Sitting;

  void run_stage(Stage stage, uint32_t device, const std::string &id);
  // Keeps the first failure of a rule that is watched throughout.
  void notice(const std::string &rule, const std::string &reason);

  Command command_;
  std::vector<std::string> chosen_;
  std::chrono::seconds timeout_;
  std::map<std::string, std::string> noticed_;
};

} // namespace berth::conform
