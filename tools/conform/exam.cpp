#include "exam.h"

#include "helper/witness.h"
#include "loading/discovery.h"
#include "loading/driver.h"
#include "os/child.h"
#include "os/shared.h"
#include "progress.h"
#include "signature/words.h"

#include <berth/berth.h>

#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>

namespace berth::conform {

void progress::send(Kind kind, const std::string &name, std::string text) {
  std::ranges::replace(text, '\n', ' ');
  std::fflush(nullptr); // What the plugin has printed comes first.
  dprintf(os::reply_descriptor, "\n%c%c%s\t%.3000s\n", mark, kind, name.c_str(), text.c_str());
}

void progress::set_function(const char *name) {
  static const auto &page = *new os::Region(os::shared_descriptor, 0, function_name_bytes, false);
  static std::mutex writing;
  const std::lock_guard lock(writing);
  std::snprintf(page.data, function_name_bytes, "%s", name);
}

bool is_chosen(std::string_view rule, const std::vector<std::string> &chosen) {
  return chosen.empty() || contains(chosen, rule) || contains(chosen, rule.substr(0, rule.find('.')));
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

std::filesystem::path berth_folder() {
  Dl_info libberth{};
  dladdr(berth_version(), &libberth);
  return std::filesystem::absolute(libberth.dli_fname).parent_path() / "berth";
}

const Plugin &Exam::plugin() { return plugins_.empty() ? plugins_.emplace_back(path) : plugins_[0]; }

const std::deque<Plugin> &Exam::plugins() {
  plugin();
  if (plugins_.size() > 1) return plugins_;
  for (const std::string &pack : packs) plugins_.emplace_back(pack);
  // The host skips a file that is no plugin, and `berth devices` says why.
  for (const FoundFile &file : discover(os::environment("BERTH_PLUGIN_PATH").value_or(""), berth_folder() / "plugins"))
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
  progress::send(progress::begun, rule.name);
  note.clear();
  const os::KeepState kept({}); // As the host does, or its probe would inherit an environment that a loader has cut up.
  try {
    rule.check(*this);
    progress::send(progress::passed, rule.name, note);
    return true;
  } catch (const Skip &skip) {
    progress::send(progress::skipped, rule.name, skip.reason);
    return rule.is_basic && rig_ && rig_->has(BERTH_DEVICE_IN_PLACE); // Then it only does not apply.
  } catch (const Error &error) {
    progress::send(progress::failed, rule.name, error.with_remedy());
    close();
    return false;
  }
}

void Exam::sit(Stage stage, std::span<const Rule> rules) {
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) dup2(os::reply_descriptor, descriptor);
  helper::install_witness();
  const bool is_sound = std::ranges::all_of(rules, [&](const Rule &rule) { return check(rule) || !rule.is_basic; });
  progress::send(progress::begun, watched::exit);
  if (is_sound && stage == Stage::plugin) list_devices(*this);
  close();
}

} // namespace berth::conform
