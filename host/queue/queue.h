// Work that runs in order, while the program goes on. What the engine cannot hand to a driver at once becomes a job,
// for a thread of the queue's own or for whoever is waiting.
#pragma once

#include "queue/engine.h"

#include <condition_variable>

namespace berth {

class Queue : public Timeline {
public:
  // Opens the device, if there is one.
  Queue(Runtime &runtime, Device *device) : runtime(runtime), engine_(runtime, device, *this) {}

  // These throw only for bad arguments.
  void enqueue(Kernel &kernel, std::span<const berth_arg> args);
  void replay(Sequence &sequence);
  void transfer(Buffer &buffer, bool writes, std::function<void()> work);
  void follow(const Moment &moment);
  Moment mark();

  // As in <berth/api/native.h>. The first is for a new queue.
  void wrap(std::shared_ptr<Context> context, void *handle) { engine_.wrap(std::move(context), handle); }
  void *share();

  // These throw the first failure up to that point, which finish() also forgets; or ERROR_TIMEOUT.
  void wait(uint64_t number, uint64_t timeout_ns);
  void finish();

  bool await(uint64_t number, Deadline deadline) override;
  // Lets the work end, and frees the thread and the driver's queue.
  void close();

  Runtime &runtime;

private:
  using Lock = std::unique_lock<std::mutex>;
  struct Job {
    std::vector<Moment> after;
    std::function<void()> work;
  };

  Lock enter();
  uint64_t last_submitted() { return (enter(), submitted_); }
  bool is_idle() const { return !is_engine_taken_ && jobs_.empty(); }
  void end_at_once();
  void submit(Lock &lock, const Accesses &accesses, Job job, bool is_quick = false);
  void enqueue_afresh(Lock &lock, Kernel &kernel, std::span<const berth_arg> args);
  void order(const Accesses &accesses, Job &job);
  bool can_run_job() const;
  void run_job(Lock &lock);
  bool reach(uint64_t number, Deadline deadline);
  template <class Work> void with_engine(Lock &lock, Work &&work);
  void serve();

  const unsigned forks_ = os::fork_count();
  Engine engine_;
  std::mutex mutex_;
  std::condition_variable changed_, has_job_;
  uint64_t submitted_ = 0, ended_ = 0;
  uint64_t last_slow_ = 0;       // The last work that may take long, or wait for other work.
  bool is_engine_taken_ = false; // By a thread that does not hold the mutex.
  bool is_closing_ = false;
  std::deque<Job> jobs_;
  std::thread thread_;
};

} // namespace berth
