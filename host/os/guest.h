// The state of a process that a driver has no business changing, and the end of the process.
#pragma once

#include <cfenv>
#include <csignal>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace berth::os {

class ProcessState {
public:
  ProcessState();

  // The signals whose handling is no longer what it was.
  std::vector<int> changed_signals() const;
  // All that has changed, in words: "the locale".
  std::vector<std::string> changes() const;

private:
  std::map<int, void (*)(int)> handlers_;
  uint32_t float_mode_;
  std::string locale_;
  std::vector<std::string> environment_;
};

// When it goes out of scope, puts back the thread's floating-point mode, the handlers of `signals`, and any string of
// the environment that was written over: Khronos's OpenCL loader cuts OCL_ICD_FILENAMES up in place.
class KeepState {
public:
  explicit KeepState(const std::vector<int> &signals);
  KeepState(const KeepState &) = delete;
  KeepState &operator=(const KeepState &) = delete;
  ~KeepState();

private:
  std::fenv_t mode_{};
  std::map<int, struct sigaction> actions_;
  std::map<char *, std::string> environment_;
};

// Held around each call into a driver. exit() tears drivers down, so it first waits a moment for these to end, and
// after that none is granted.
class DriverCall {
public:
  DriverCall();
  DriverCall(const DriverCall &) = delete;
  DriverCall &operator=(const DriverCall &) = delete;
  ~DriverCall();

  bool is_granted() const { return granted_; }
  // Loading a library while exit() runs the libraries' destructors would run their constructors again. The thread that
  // is exiting cannot be doing both.
  bool may_load_library() const;
  // Exit handlers run newest first, so call this whenever a driver may have added one of its own.
  static void precede_exit_handlers();
  // Call this as a runtime opens.
  static void watch_for_exit();

private:
  bool granted_;
};

} // namespace berth::os
