#include "exam.h"

#include "../command/command.h"
#include "channel.h"
#include "helper/witness.h"
#include "loading/discovery.h"
#include "loading/driver.h"
#include "os/child.h"
#include "signature/words.h"

#include <unistd.h>

#include <algorithm>

namespace berth::conform {

bool is_chosen(std::string_view rule, const std::vector<std::string> &chosen) {
  return chosen.empty() || std::ranges::contains(chosen, rule) || std::ranges::contains(chosen, group_of(rule));
}

std::vector<Rule> rules_of(Stage stage, const std::vector<std::string> &chosen) {
  // A rule that is watched needs the others to be run.
  const bool all = std::ranges::any_of(watched::all, [&](const char *rule) { return is_chosen(rule, chosen); });
  std::vector<Rule> rules;
  const auto add = [&](std::span<const Rule> part) {
    for (const Rule &rule : part)
      if ((all && stage != Stage::results) || is_chosen(rule.name, chosen) || (stage == Stage::plugin && rule.is_basic))
        rules.push_back(rule);
  };
  if (stage == Stage::plugin) add(plugin_rules());
  if (stage == Stage::device) add(memory_rules()), add(launch_rules()), add(extension_rules());
  if (stage == Stage::results) add(result_rules());
  return rules;
}

const Plugin &Exam::plugin() { return plugins_.empty() ? plugins_.emplace_back(path) : plugins_[0]; }

const std::deque<Plugin> &Exam::plugins() {
  plugin();
  if (plugins_.size() > 1) return plugins_;
  for (const std::string &pack : packs) plugins_.emplace_back(pack);
  // The host skips a file that is no plugin, and `berth devices` says why.
  const std::string more_folders = os::environment("BERTH_PLUGIN_PATH").value_or("");
  for (const FoundFile &file : discover(more_folders, command::own_folder() / "plugins"))
    if (!file.problem) guard([&] { plugins_.emplace_back(file.path); }, [](auto...) {});
  return plugins_;
}

Subject &Exam::subject() { return subject_ ? *subject_ : subject_.emplace(backend_of(plugin()), Manner::lenient); }

Rig &Exam::rig() { return rig_ ? *rig_ : rig_.emplace(subject(), device, plugins()); }

const Program &Exam::saxpy() { return saxpy_ ? *saxpy_ : saxpy_.emplace(rig().load("saxpy")); }

void Exam::try_afresh(Manner manner, const std::string &subject) {
  about(subject, [&] {
    Subject fresh(backend_of(plugin()), manner);
    Rig rig(fresh, device, plugins());
    try_saxpy(rig, rig.load("saxpy"), "saxpy");
  });
}

void Exam::close() {
  saxpy_.reset();
  rig_.reset();
  subject_.reset();
}

bool Exam::check(const Rule &rule) {
  channel::send(channel::begun, rule.name);
  note.clear();
  const os::KeepState kept({}); // As the host does, or its probe would inherit an environment that a loader has cut up.
  try {
    rule.check(*this);
    channel::send(channel::passed, rule.name, note);
    return true;
  } catch (const Skip &skip) {
    channel::send(channel::skipped, rule.name, skip.reason);
    return rule.is_basic && rig_ && rig_->has(BERTH_DEVICE_IN_PLACE); // Then it only does not apply.
  } catch (const Error &error) {
    channel::send(channel::failed, rule.name, error.with_remedy());
    close();
    return false;
  }
}

void Exam::sit(Stage stage, std::span<const Rule> rules) {
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) dup2(os::reply_descriptor, descriptor);
  helper::install_witness();
  const bool is_sound = std::ranges::all_of(rules, [&](const Rule &rule) { return check(rule) || !rule.is_basic; });
  channel::send(channel::begun, watched::exit);
  if (is_sound && stage == Stage::plugin) list_devices(*this);
  close();
}

} // namespace berth::conform
