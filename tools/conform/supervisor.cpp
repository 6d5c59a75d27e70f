#include "supervisor.h"

#include "channel.h"
#include "cli/progress.h"
#include "exam.h"
#include "loading/survey.h"
#include "os/child.h"
#include "os/shared.h"
#include "signature/words.h"

#include <algorithm>
#include <csignal>

namespace berth::conform {

// One child, from its start to its end.
class Supervisor::Sitting {
public:
  // `next` is the place in `rules` of the first that has no finding yet.
  Sitting(Supervisor &owner, const std::vector<std::string> &command, const std::vector<Rule> &rules, size_t &next,
          std::string id)
      : owner_(owner), rules_(rules), next_(next), id_(std::move(id)),
        function_(arena_.allocate(channel::function_name_bytes)), child_(command, "", arena_.descriptor()) {}

  // True if the child came to the end of its rules, or to a basic one that stopped it.
  bool run() {
    const bool has_ended = listen();
    if (!has_ended) { // Its handler says where it hangs.
      child_.signal(SIGALRM);
      deadline_ = os::Clock::now() + std::chrono::seconds(1);
      listen();
    }
    const std::string end = child_.finish();
    const bool is_done = current_ == watched::exit;
    if (is_done && has_ended && library_.empty() && end == "exited with status 0") return true;
    const std::string function(function_.data, strnlen(function_.data, channel::function_name_bytes));
    const std::string reason =
        concat("the process ", has_ended ? end : concat("hung for ", owner_.timeout_.count(), " s"),
               function.empty() ? "" : " during ", function, library_.empty() ? "" : ", in ", library_,
               printed_.empty() ? "" : concat(", after printing \"", printed_, "\""));
    if (current_.empty()) throw Error(BERTH_ERROR_DRIVER, concat("no rule was checked: ", reason, child_.chatter));
    if (is_done || next_ == rules_.size() || current_ != rules_[next_].name) owner_.notice(watched::exit, reason);
    else conclude(channel::failed, reason);
    return is_done;
  }

private:
  // False if the deadline came first.
  bool listen() {
    for (bool has_ended = false; os::Clock::now() < deadline_;) {
      has_ended = child_.has_ended();
      const size_t known = child_.reply.size();
      os::Child::listen(std::array{&child_}, has_ended ? os::Clock::now() : deadline_);
      const bool has_news = child_.reply.size() != known;
      const size_t whole = has_ended && !has_news ? known : child_.reply.rfind('\n') + 1;
      for (const std::string &line : split(child_.reply.substr(0, whole), "\n")) take(line);
      child_.reply.erase(0, whole);
      if (has_ended && !has_news) return true;
    }
    return false;
  }

  void take(const std::string &line) {
    const size_t tab = line.find('\t');
    if (line[0] != channel::mark || tab == std::string::npos || tab < 2) return take_output(line);
    const std::string name = line.substr(2, tab - 2), text = line.substr(tab + 1);
    if (line[1] == channel::begun) {
      current_ = name;
      cli::Progress::step(next_ < rules_.size() ? concat(name, " (", cli::position(next_, rules_.size()), ")") : name);
      printed_.clear();
      deadline_ = os::Clock::now() + owner_.timeout_;
    } else if (line[1] == channel::usable) {
      owner_.devices.emplace_back(name, text);
    } else if (line[1] == channel::unusable) {
      owner_.absences.push_back(text);
    } else if (std::ranges::contains(watched::all, name)) {
      owner_.notice(name, during() + text);
    } else {
      conclude(line[1], text);
    }
  }

  void take_output(const std::string &line) {
    if (line.starts_with(concat(Survey::fault_mark, '0'))) {
      library_ = Survey::read(line + "\n").faulty_library;
      return;
    }
    printed_ = line.substr(0, 200);
    if (next_ == rules_.size() || !rules_[next_].may_print)
      owner_.notice(watched::silence, concat(during(), "the plugin or its driver printed \"", printed_, "\""));
  }

  std::string during() const {
    return current_ == watched::exit ? "as the process ended, " : concat("while ", current_, " was checked, ");
  }

  void conclude(char result, const std::string &reason) {
    owner_.findings.push_back({rules_.at(next_++).name, id_, result, reason});
  }

  Supervisor &owner_;
  const std::vector<Rule> &rules_;
  size_t &next_;
  std::string id_, current_, printed_, library_;
  os::Arena arena_;
  os::Region function_;
  os::Child child_;
  os::Clock::time_point deadline_ = os::Clock::now() + owner_.timeout_;
};

Supervisor::Supervisor(Command command, std::vector<std::string> chosen, std::chrono::seconds timeout)
    : command_(std::move(command)), chosen_(std::move(chosen)), timeout_(timeout) {}

void Supervisor::notice(const std::string &rule, const std::string &reason) { noticed_.emplace(rule, reason); }

bool Supervisor::has_failure() const {
  return !noticed_.empty() || std::ranges::count(findings, channel::failed, &Finding::result) != 0;
}

void Supervisor::run_stage(Stage stage, uint32_t device, const std::string &id) {
  const std::vector<Rule> rules = rules_of(stage, chosen_);
  cli::Progress::task(concat("checking ", id.empty() ? "the plugin" : id));
  size_t next = 0;
  // Through the host, a broken rule would only show again, and less clearly.
  std::string obstacle = stage == Stage::results && has_failure() ? "another rule is broken" : "";
  while (obstacle.empty() && (next < rules.size() || stage == Stage::plugin)) {
    const bool is_done = Sitting(*this, command_(stage, device, next), rules, next, id).run();
    const Finding &last = findings.back();
    if (!is_done && (last.result == channel::passed || !rules[next - 1].is_basic)) continue;
    obstacle = last.result == channel::failed ? last.rule + " is broken" : last.reason;
    if (stage == Stage::plugin && devices.empty() && absences.empty()) absences.push_back(obstacle);
    break;
  }
  for (; next < rules.size(); ++next) findings.push_back({rules[next].name, id, channel::skipped, obstacle});
}

void Supervisor::run(int only_device) {
  const cli::Progress progress("checking");
  run_stage(Stage::plugin, 0, "");
  const auto index_of = [](const std::string &id) { return std::stoi(id.substr(id.find(':') + 1)); };
  if (only_device >= 0 &&
      std::erase_if(devices, [&](const auto &it) { return index_of(it.first) != only_device; }) != 0)
    if (devices.empty()) absences.push_back(concat("none that can be used has the index ", only_device));
  for (const Stage stage : {Stage::device, Stage::results})
    for (const auto &[id, name] : devices) run_stage(stage, index_of(id), id);
  for (const char *rule : watched::all) {
    if (noticed_.contains(rule)) findings.push_back({rule, "", channel::failed, noticed_[rule]});
    else if (is_chosen(rule, chosen_))
      findings.push_back({rule, "", devices.empty() ? channel::skipped : channel::passed, ""});
  }
}

} // namespace berth::conform
