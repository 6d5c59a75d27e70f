// A helper process that has a plugin's driver loaded. It first reports the driver's devices; if it is then kept, it is
// a worker, and the proxy sends it calls.
#pragma once

#include "loading/log.h"
#include "loading/plugin.h"
#include "loading/survey.h"
#include "os/child.h"
#include "trace/trace.h"
#include "worker/protocol.h"

#include <mutex>

namespace berth::worker {

struct HelperSettings {
  const Trace &trace;
  std::string path;
  std::chrono::milliseconds timeout{}; // For the report.
  bool rehearses = false;              // Whether a probe is a rehearsal, or stays on as a worker.
};

class Helper {
public:
  // `driver` is one of the plugin's, or empty for all. A rehearsal shuts its driver down after its report, and exits.
  // Throws if the process cannot start.
  Helper(const Plugin &plugin, InstalledDriver driver, const HelperSettings &settings, const Log &log,
         bool is_rehearsal = false);
  Helper(const Helper &) = delete;
  Helper &operator=(const Helper &) = delete;
  ~Helper();

  // Waits for the reports of them all, in parallel. Afterwards each survey has either devices or a problem.
  static void await_surveys(std::span<Helper *const> helpers);

  // For a rehearsal: waits for its end, and adds what went wrong with that to the survey's changes.
  void await_exit();

  // Logs what the process has printed. Throws ERROR_DEVICE_LOST or ERROR_KERNEL_FAULT if it is no longer there.
  void check_alive();
  // Ends the process. check_alive then throws with this cause.
  void end(const std::string &cause);

  Channel &control() const { return *reinterpret_cast<Channel *>(control_.data); }

  const InstalledDriver driver;
  Survey survey;
  os::Arena arena;

private:
  // Reads what it has written so far. True if it had ended.
  bool catch_up();
  void conclude();
  void trace_report() const;
  void log_chatter();
  std::string library_clause() const;

  const std::string name_;
  const HelperSettings &settings_;
  const Log &log_;
  const os::Region control_ = arena.allocate(sizeof(Channel));
  std::mutex mutex_;
  const os::Clock::time_point start_ = os::Clock::now();
  os::Child child_;
  const pid_t id_ = child_.id();
  std::optional<Error> death_;
};

} // namespace berth::worker
