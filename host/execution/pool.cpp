#include "execution/pool.h"

#include "os/process.h"

#include <algorithm>
#include <cfenv>
#include <chrono>
#include <cstring>
#include <vector>

namespace berth {
namespace {

// Returns the value once it differs from `old`.
uint32_t await_change(const std::atomic<uint32_t> &value, uint32_t old) {
  if (!os::spin_until([&] { return value.load() != old; })) value.wait(old);
  return value.load();
}

// A process that its launcher has bound to its share of the processors keeps them all.
unsigned threads_for_one_of(unsigned processes) {
  if (processes <= 1) return os::usable_cpus();
  const unsigned machine = std::min(std::thread::hardware_concurrency(), os::cgroup_cpus("/").value_or(UINT32_MAX));
  return std::clamp(machine / processes, 1U, os::allowed_cpus());
}

} // namespace

class Pool::Crew {
public:
  explicit Crew(unsigned threads) : shares_(threads) {
    workers_.reserve(threads);
    try {
      for (unsigned i = 1; i < threads; ++i) workers_.push_back(os::start_thread([this, i] { serve(i); }));
    } catch (const std::system_error &) { // At the limit on threads: those that started take the others' shares.
    }
  }
  Crew(const Crew &) = delete;
  Crew &operator=(const Crew &) = delete;
  ~Crew() {
    stopping_ = true;
    announce(true);
    for (std::thread &worker : workers_) worker.join();
  }

  void run(int64_t count, int64_t grain, const Work &work, unsigned most) {
    // Each thread starts on the same share in every call, which keeps that part of the arrays in its cache.
    const unsigned parts = std::min(most, static_cast<unsigned>(shares_.size()));
    const auto start_of = [&](int64_t i) { return count / parts * i + std::min(i, count % parts); };
    for (int64_t i = 0; i < parts; ++i) {
      shares_[static_cast<size_t>(i)].next.store(start_of(i), std::memory_order_relaxed);
      shares_[static_cast<size_t>(i)].end = start_of(i + 1);
    }
    Job job{work, grain, parts, {}};
    std::fegetenv(&job.mode);
    job_ = &job;
    announce(parts == shares_.size());
    take_part(job, 0);
    // A worker that has not woken yet will find no job, so there is no need to wait for it.
    job_ = nullptr;
    for (uint32_t inside = inside_; inside != 0;) inside = await_change(inside_, inside);
  }

  const unsigned forks = os::fork_count();

private:
  struct Job {
    const Work &work;
    int64_t grain;
    unsigned parts;
    std::fenv_t mode; // The caller's, so that a result does not depend on which thread computed it.
  };
  struct alignas(64) Share {
    std::atomic<int64_t> next{0};
    int64_t end = 0;
  };

  // The last thread sleeps on unless all are wanted, so that its processor really is free.
  void announce(bool to_all) {
    ++round_;
    round_.notify_all();
    if (!to_all) return;
    ++full_round_;
    full_round_.notify_all();
  }

  void take_part(const Job &job, unsigned thread) {
    for (unsigned i = 0; thread < job.parts && i < job.parts; ++i) {
      Share &share = shares_[(thread + i) % job.parts];
      while (share.next.load(std::memory_order_relaxed) < share.end) {
        const int64_t begin = share.next.fetch_add(job.grain, std::memory_order_relaxed);
        if (begin < share.end) job.work(begin, std::min(begin + job.grain, share.end), thread);
      }
    }
  }

  void serve(unsigned index) {
    const std::atomic<uint32_t> &rounds = index + 1 == shares_.size() ? full_round_ : round_;
    for (uint32_t round = await_change(rounds, 0); !stopping_; round = await_change(rounds, round)) {
      ++inside_;
      if (const Job *job = job_) {
        std::fesetenv(&job->mode);
        take_part(*job, index);
      }
      if (--inside_ == 0) inside_.notify_one();
    }
  }

  std::vector<Share> shares_;
  alignas(64) std::atomic<uint32_t> round_{0};
  std::atomic<uint32_t> full_round_{0};
  std::atomic<const Job *> job_{nullptr};
  std::atomic<bool> stopping_{false};
  alignas(64) std::atomic<uint32_t> inside_{0};
  std::vector<std::thread> workers_;
};

Pool::Pool() = default;

Pool::~Pool() {
  if (crew_ != nullptr && crew_->forks != os::fork_count()) static_cast<void>(crew_.release());
}

unsigned Pool::threads() {
  if (threads_.load(std::memory_order_relaxed) == 0) threads_ = threads_for_one_of(processes_);
  return threads_.load(std::memory_order_relaxed);
}

void Pool::share(int64_t count, int64_t grain, const Work &work, unsigned most) {
  const unsigned us = os::fork_count() + 1;
  if (count <= grain || std::min(most, threads()) <= 1 || user_.exchange(us) == us) {
    for (int64_t begin = 0; begin < count; begin += grain) work(begin, std::min(begin + grain, count), 0);
    return;
  }
  const std::unique_ptr<Pool, void (*)(Pool *)> release(this, [](Pool *pool) { pool->user_ = 0; });
  if (crew_ == nullptr || crew_->forks != os::fork_count()) {
    static_cast<void>(crew_.release()); // A forked child has none of its parent's threads to join.
    crew_ = std::make_unique<Crew>(threads());
  }
  crew_->run(count, grain, work, most);
}

void Pool::copy(void *to, const void *from, size_t size) {
  const auto copy_range = [=](int64_t begin, int64_t end, unsigned /*thread*/) {
    std::memcpy(static_cast<char *>(to) + begin, static_cast<const char *>(from) + begin,
                static_cast<size_t>(end - begin));
  };
  const auto bytes = static_cast<int64_t>(size);
  if (bytes < 256 << 10) return copy_range(0, bytes, 0);
  // A worker process, or a driver's own thread, is busy beside a transfer.
  const unsigned most = threads() >= 4 ? threads() - 1 : threads();
  share(bytes, std::clamp<int64_t>(bytes / most + 1, 32 << 10, 256 << 10), std::cref(copy_range), most);
}

} // namespace berth
