#include "worker/helper.h"

#include "loading/driver.h"
#include "signature/words.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace berth::worker {
namespace {

// A helper that hangs is asked where, and has this long to say.
constexpr std::chrono::milliseconds last_words_time{100};
// One that takes longer than this to exit is not let into the program.
constexpr std::chrono::milliseconds exit_time{2000};

std::string last_line(const std::string &text) {
  const std::vector<std::string> lines = split(text, "\r\n");
  return lines.empty() ? "" : lines.back().substr(0, 200);
}

} // namespace

Helper::Helper(const Plugin &plugin, InstalledDriver given, const HelperSettings &settings, const Log &log,
               bool is_rehearsal)
    : driver(std::move(given)), name_(plugin.manifest.name), settings_(settings), log_(log),
      child_({settings.path, plugin.path, concat(getpid()), BERTH_VERSION, is_rehearsal ? "rehearse" : "serve"},
             driver.setting, arena.descriptor()) {}

Helper::~Helper() {
  ErrorBuffer ignored;
  guard_plugin(&ignored, [&] {
    catch_up();
    log_chatter();
  });
}

// In this order, so that nothing it wrote just before its end is missed.
bool Helper::catch_up() {
  const bool has_ended = child_.has_ended();
  os::Child::listen(std::array{&child_}, os::Clock::now());
  return has_ended;
}

void Helper::await_surveys(std::span<Helper *const> helpers) {
  const auto listen_until = [&](os::Clock::time_point deadline) {
    for (bool is_late = false;;) {
      std::vector<os::Child *> pending;
      for (Helper *helper : helpers) {
        const bool has_ended = helper->catch_up();
        const bool was_complete = helper->survey.is_complete;
        helper->survey = Survey::read(helper->child_.reply);
        if (helper->survey.is_complete && !was_complete) helper->trace_report();
        if (!helper->survey.is_complete && !has_ended) pending.push_back(&helper->child_);
      }
      if (pending.empty() || is_late) return pending;
      is_late = os::Clock::now() >= deadline;
      os::Child::listen(pending, deadline);
    }
  };
  if (helpers.empty()) return;
  const std::vector<os::Child *> late = listen_until(os::Clock::now() + helpers[0]->settings_.timeout);
  for (const os::Child *child : late) child->signal(SIGALRM);
  if (!late.empty()) listen_until(os::Clock::now() + last_words_time);
  for (Helper *helper : helpers) {
    if (std::ranges::contains(late, &helper->child_)) {
      helper->survey.devices.clear();
      helper->survey.problem.emplace(BERTH_ERROR_TIMEOUT,
                                     concat("the driver did not answer within ", helper->settings_.timeout.count(),
                                            " ms", helper->library_clause()),
                                     "if it is only slow, raise BERTH_PROBE_TIMEOUT_MS or rescan later");
    }
    helper->conclude();
  }
}

std::string Helper::library_clause() const {
  const std::string library = Survey::read(child_.reply).faulty_library;
  return library.empty() ? "" : ", in " + library;
}

void Helper::conclude() {
  catch_up();
  const std::string said = last_line(child_.chatter);
  if (!survey.is_complete && !survey.problem) {
    const std::string end = child_.finish();
    survey.problem.emplace(BERTH_ERROR_DRIVER, concat("the process that tried the driver ", end, library_clause()),
                           "update or remove that driver");
  }
  if (survey.problem && !said.empty())
    survey.problem = Error(survey.problem->code, concat(survey.problem->what(), ", after printing \"", said, "\""),
                           survey.problem->remedy);
  if (!said.empty()) survey.changes.push_back(concat("prints \"", said, "\""));
  if (!survey.is_complete) trace_report();
  log_chatter();
}

void Helper::trace_report() const {
  const auto describe = [&] {
    Trace::Event event{"probe", "probe " + name_, {{"devices", survey.devices.size()}}};
    if (!driver.name.empty()) event.details.emplace_back("driver", driver.name);
    if (survey.problem) event.details.emplace_back("problem", survey.problem->what());
    return event;
  };
  settings_.trace.add(describe, start_, id_);
}

void Helper::await_exit() {
  const Trace::Span span(settings_.trace,
                         [&] { return Trace::Event{"probe", concat("await the end of probe ", name_)}; });
  const os::Clock::time_point deadline = os::Clock::now() + std::min(settings_.timeout, exit_time);
  while (!catch_up() && os::Clock::now() < deadline) os::Child::listen(std::array{&child_}, deadline);
  const bool has_ended = catch_up(), has_left_process = child_.is_replying();
  const std::string end = child_.finish(), said = last_line(child_.chatter);
  if (!has_ended) survey.changes.emplace_back("hangs as its process exits");
  else if (has_left_process) survey.changes.emplace_back("leaves a process behind");
  else if (end != "exited with status 0" && end != "ended")
    survey.changes.push_back(concat("fails as its process exits, which ", end, library_clause()));
  if (!said.empty()) survey.changes.push_back(concat("prints \"", said, "\" as its process exits"));
  log_chatter();
}

void Helper::log_chatter() {
  for (const std::string &line : split(std::exchange(child_.chatter, ""), "\r\n"))
    log_.write(BERTH_LOG_INFO, name_, ": its driver printed: ", line);
}

void Helper::check_alive() {
  const std::lock_guard lock(mutex_);
  const bool has_ended = catch_up();
  log_chatter();
  if (!death_ && has_ended) {
    const bool by_kernel = Survey::read(child_.reply).fault_is_kernels;
    death_.emplace(by_kernel ? BERTH_ERROR_KERNEL_FAULT : BERTH_ERROR_DEVICE_LOST,
                   concat("its worker process ", child_.finish(), by_kernel ? ", in a kernel" : library_clause()));
  }
  if (death_) throw Error(*death_);
}

void Helper::end(const std::string &cause) {
  const std::lock_guard lock(mutex_);
  if (!death_) death_.emplace(BERTH_ERROR_DEVICE_LOST, "its worker process was ended: " + cause);
  child_.finish();
}

} // namespace berth::worker
