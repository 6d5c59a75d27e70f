#include "os/process.h"

#include "signature/words.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <fstream>

namespace berth::os {
namespace {

std::mutex state;

[[gnu::constructor]] void watch_forks() {
  pthread_atfork([] { state.lock(); }, [] { state.unlock(); },
                 [] {
                   ++forks;
                   state.unlock();
                 });
}

std::vector<std::string> read_lines(const std::filesystem::path &path) {
  std::string text;
  std::getline(std::ifstream(path), text, '\0');
  return split(text, "\n");
}

// Version 2 has "quota period" in one file, and version 1 has a file for each.
std::optional<unsigned> quota_in(const std::filesystem::path &group, bool version_2) {
  const auto text = [&](const char *name) { return join(read_lines(group / name), " "); };
  const std::vector<std::string> words =
      split(version_2 ? text("cpu.max") : text("cpu.cfs_quota_us") + " " + text("cpu.cfs_period_us"));
  const int64_t quota = words.size() == 2 ? parse_number(words[0]).value_or(0) : 0;
  const int64_t period = words.size() == 2 ? parse_number(words[1]).value_or(0) : 0;
  if (quota <= 0 || period <= 0) return std::nullopt;
  return std::min<int64_t>((quota - 1) / period + 1, UINT_MAX);
}

} // namespace

std::optional<std::string> environment(const char *name) {
  const char *const value = secure_getenv(name);
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

std::filesystem::path library_folder() {
  // The loader noted the absolute folder at load time, so a later chdir does not matter.
  Dl_info info{};
  void *library = nullptr;
  std::array<char, PATH_MAX> origin{};
  if (dladdr1(&state, &info, &library, RTLD_DL_LINKMAP) == 0 || dlinfo(library, RTLD_DI_ORIGIN, origin.data()) != 0)
    return {};
  std::error_code error;
  const auto file = std::filesystem::canonical(origin.data() / std::filesystem::path(info.dli_fname).filename(), error);
  return error ? origin.data() : file.parent_path();
}

std::optional<unsigned> cgroup_cpus(const std::filesystem::path &root) {
  std::optional<unsigned> least;
  for (const std::string &line : read_lines(root / "proc/self/cgroup")) { // "id:controllers:/path"
    const size_t first = line.find(':'), second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const std::string controllers = line.substr(first + 1, second - first - 1);
    if (!controllers.empty() && !std::ranges::contains(split(controllers, ","), "cpu")) continue;
    // Every group above ours limits us too.
    std::filesystem::path group = root / "sys/fs/cgroup" / controllers;
    for (const std::filesystem::path &step : std::filesystem::path(line.substr(second + 1))) {
      group /= step.relative_path();
      if (const auto quota = quota_in(group, controllers.empty())) least = std::min(least.value_or(*quota), *quota);
    }
  }
  return least;
}

unsigned allowed_cpus() {
  std::array<cpu_set_t, 8> mask{}; // Room for 8192 processors.
  const bool known = sched_getaffinity(0, sizeof mask, mask.data()) == 0;
  return static_cast<unsigned>(known ? CPU_COUNT_S(sizeof mask, mask.data()) : 1);
}

unsigned usable_cpus() { return std::min(allowed_cpus(), cgroup_cpus("/").value_or(UINT_MAX)); }

std::thread start_thread(std::function<void()> body) {
  struct BlockedSignals {
    sigset_t before{};
    BlockedSignals() {
      sigset_t all;
      sigfillset(&all);
      // A fault's signal goes to the thread that made it, and must reach the program's handler.
      for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
      pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
  } const blocked;
  return std::thread(std::move(body));
}

std::unique_lock<std::mutex> lock_state() { return std::unique_lock(state); }

void Gate::lock() {
  const unsigned us = fork_count() + 1;
  while (holder_.exchange(us) == us) holder_.wait(us);
}

void Gate::unlock() {
  holder_.store(0);
  holder_.notify_one();
}

} // namespace berth::os
