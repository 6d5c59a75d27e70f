// A child's work: checks the rules of one stage, one after another, and reports each.
#pragma once

#include "job.h"

namespace berth::conform {

// The rules of a stage that `chosen`, the names of rules and of groups, asks for. None stands for all. The plugin's
// basic rules are always among them, since they find the devices.
std::vector<Rule> rules_of(Stage stage, const std::vector<std::string> &chosen);
bool is_chosen(std::string_view rule, const std::vector<std::string> &chosen);

class Exam {
public:
  // Stops after a basic rule that does not hold.
  void sit(Stage stage, std::span<const Rule> rules);

  // Each is made when a rule first needs it, and kept for later rules until one fails.
  const Plugin &plugin();
  const std::deque<Plugin> &plugins(); // That one, and all others that may have images for it.
  Subject &subject();
  Rig &rig();
  const Program &saxpy();

  // Runs saxpy on a new instance.
  void try_afresh(Manner manner, const std::string &subject);

  std::string path;
  std::vector<std::string> packs;
  std::string link_folder; // Holds nothing but a link to the plugin.
  uint32_t device = 0;
  std::string note; // What else to say of a rule that holds.

private:
  bool check(const Rule &rule);
  void close();

  std::deque<Plugin> plugins_;
  std::optional<Subject> subject_;
  std::optional<Rig> rig_;
  std::optional<Program> saxpy_;
};

// Reports which of the plugin's devices the host would let a program use.
void list_devices(Exam &exam);

} // namespace berth::conform
