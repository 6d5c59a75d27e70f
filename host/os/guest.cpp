#include "os/guest.h"

#include "os/process.h"
#include "signature/words.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <cstring>

namespace berth::os {
namespace {

std::atomic<bool> exiting{false};
std::atomic<int> driver_calls{0};
thread_local int own_driver_calls = 0;
thread_local bool is_exiting_thread = false;

[[gnu::constructor]] void forget_calls_in_child() {
  pthread_atfork(nullptr, nullptr, [] { driver_calls = own_driver_calls; });
}

void begin_exit() {
  is_exiting_thread = true;
  if (exiting.exchange(true)) return;
  for (int waited_ms = 0; driver_calls > own_driver_calls && waited_ms < 5000; ++waited_ms) usleep(1000);
}

// Rounding, traps and flushing to zero, without the flags that arithmetic raises.
uint32_t float_mode() {
#if defined(__x86_64__)
  return __builtin_ia32_stmxcsr() & ~0x3FU;
#else
  std::fenv_t mode;
  std::fegetenv(&mode);
  return mode.__fpcr;
#endif
}

} // namespace

ProcessState::ProcessState() : float_mode_(float_mode()), locale_(std::setlocale(LC_ALL, nullptr)) {
  // The C library keeps the first real-time signals for itself, and refuses to tell of them.
  for (int signal = 1; signal < NSIG; ++signal)
    if (struct sigaction action{}; sigaction(signal, nullptr, &action) == 0) handlers_[signal] = action.sa_handler;
  for (char **entry = environ; entry != nullptr && *entry != nullptr; ++entry) environment_.emplace_back(*entry);
}

std::vector<int> ProcessState::changed_signals() const {
  std::vector<int> changed;
  for (const auto &[signal, handler] : ProcessState().handlers_)
    if (handlers_.at(signal) != handler) changed.push_back(signal);
  return changed;
}

std::vector<std::string> ProcessState::changes() const {
  const ProcessState now;
  std::vector<std::string> changes, variables;
  if (const size_t count = changed_signals().size(); count != 0)
    changes.push_back(std::to_string(count) + (count == 1 ? " signal handler" : " signal handlers"));
  if (now.float_mode_ != float_mode_) changes.emplace_back("the floating-point mode");
  if (now.locale_ != locale_) changes.emplace_back("the locale");
  for (const std::string &entry : now.environment_)
    if (!std::ranges::contains(environment_, entry)) variables.push_back(entry.substr(0, entry.find('=')));
  if (now.environment_ != environment_)
    changes.push_back("the environment" + (variables.empty() ? "" : " (" + join(variables, ", ") + ")"));
  return changes;
}

KeepState::KeepState(const std::vector<int> &signals) {
  std::fegetenv(&mode_);
  for (const int signal : signals) sigaction(signal, nullptr, &actions_[signal]);
  for (char **entry = environ; entry != nullptr && *entry != nullptr; ++entry) environment_[*entry] = *entry;
}

KeepState::~KeepState() {
  std::fesetenv(&mode_);
  for (const auto &[signal, action] : actions_) sigaction(signal, &action, nullptr);
  for (char **entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const auto before = environment_.find(*entry);
    if (before != environment_.end() && std::strlen(*entry) < before->second.size())
      std::ranges::copy(before->second, *entry);
  }
}

DriverCall::DriverCall() {
  ++own_driver_calls;
  ++driver_calls;
  granted_ = !exiting;
}

DriverCall::~DriverCall() {
  --driver_calls;
  --own_driver_calls;
}

bool DriverCall::may_load_library() const { return granted_ || is_exiting_thread; }

void DriverCall::precede_exit_handlers() {
  static std::atomic<int> left{1000}; // A handler cannot be taken back, so a long-lived program stops adding them.
  if (left <= 0 || --left < 0) return;
  std::atexit(begin_exit);
}

void DriverCall::watch_for_exit() {
  [[maybe_unused]] static const bool has_handler = (precede_exit_handlers(), true);
  // exit() destroys its thread's own objects before it runs any handler, even one that a driver has only just added.
  struct Sentinel {
    ~Sentinel() { begin_exit(); }
  };
  if (gettid() != getpid()) return; // Any other thread's would also be destroyed when that thread ends.
  [[maybe_unused]] thread_local const Sentinel sentinel;
}

} // namespace berth::os
