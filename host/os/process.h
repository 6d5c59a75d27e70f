// The process that Berth is a guest in: its environment, its threads, and its forks.
#pragma once

#include <atomic>
#include <chrono>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

namespace berth::os {

using Clock = std::chrono::steady_clock;

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// Empty if it is not set, and always in a setuid process.
std::optional<std::string> environment(const char *name);

// The folder of the shared library that this code is in.
std::filesystem::path library_folder();

// How many processors the affinity mask has.
unsigned allowed_cpus();

// How many threads can run at once, by the affinity mask and the cgroup's quota.
unsigned usable_cpus();

// The quota part of that, from the files of a system whose root folder is `root`.
std::optional<unsigned> cgroup_cpus(const std::filesystem::path &root);

// A thread that the program's signals never land on.
std::thread start_thread(std::function<void()> body);

// Waking a sleeping thread takes tens of microseconds, so a waiter first stays awake about that long. False if the
// condition still does not hold then.
template <class Condition>
bool spin_until(Condition &&holds, std::chrono::nanoseconds limit = std::chrono::microseconds(100)) {
  Clock::time_point end;
  for (unsigned turn = 1; !holds(); ++turn) {
    if (turn == 64) end = Clock::now() + limit;
    if (turn % 64 == 0 && Clock::now() > end) return false;
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
  }
  return true;
}

// Differs between a process and the children that it forks.
inline std::atomic<unsigned> forks{0};
inline unsigned fork_count() { return forks.load(std::memory_order_relaxed); }

// The lock on every runtime's lists. Hold it briefly, and never around a driver or a callback. fork() waits
// for it, so a child never sees a list that is half updated. `(os::lock_state(), field)` reads one field under it.
std::unique_lock<std::mutex> lock_state();

// A mutex for long work, which a forked child finds free even if another thread of its parent held it. Publish
// that work's results under lock_state().
class Gate {
public:
  void lock();
  bool try_lock() { return holder_.exchange(fork_count() + 1) != fork_count() + 1; }
  void unlock();

private:
  std::atomic<unsigned> holder_{0}; // 0, or fork_count() + 1 of the process that took it.
};

} // namespace berth::os
