#include "cli/interrupt.h"

#include "os/process.h"

#include <semaphore.h>
#include <unistd.h>

#include <csignal>

namespace berth::cli {
namespace {

// A handler may do next to nothing, so it wakes a thread.
sem_t wake;
std::atomic<int> received{0};

void handle(int number) {
  received = number;
  sem_post(&wake);
}

struct Watcher {
  Watcher() {
    sem_init(&wake, 0, 0);
    os::start_thread([this] {
      while (sem_wait(&wake) != 0) {
      }
      mutex.lock(); // For good, so that nothing new is made.
      for (const std::function<void()> &tidy : duties) tidy();
      std::signal(received, SIG_DFL);
      kill(getpid(), received);
    }).detach();
    for (const int number : {SIGINT, SIGTERM, SIGHUP})
      if (std::signal(number, handle) == SIG_IGN) std::signal(number, SIG_IGN);
  }

  std::mutex mutex;
  std::list<std::function<void()>> duties;
};

Watcher &watcher() {
  static auto &lasting = *new Watcher; // Its thread outlives main.
  return lasting;
}

} // namespace

OnInterrupt::OnInterrupt(std::function<void()> tidy) {
  const std::lock_guard lock(watcher().mutex);
  place_ = watcher().duties.insert(watcher().duties.begin(), std::move(tidy));
}

OnInterrupt::~OnInterrupt() {
  // The signal may have ended a child too, and that is no failure to report.
  while (received != 0) pause();
  const std::lock_guard lock(watcher().mutex);
  watcher().duties.erase(place_);
}

} // namespace berth::cli
