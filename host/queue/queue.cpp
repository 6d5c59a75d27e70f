#include "queue/queue.h"

#include "runtime/dispatch.h"

namespace berth {
namespace {

constexpr size_t most_jobs = 4096;
constexpr uint64_t longest_timeout_ns = uint64_t{1} << 62;

void check_runtime(const Runtime &own, const Runtime &given, const char *what) {
  if (&own != &given)
    throw Error(BERTH_ERROR_ARGUMENT, concat("the ", what, " belongs to another runtime than the queue"));
}

} // namespace

Queue::Lock Queue::enter() {
  if (forks_ != os::fork_count())
    throw Error(BERTH_ERROR_ARGUMENT, "the queue was made before this process was forked", "make a new one here");
  return Lock(mutex_);
}

inline void Queue::end_at_once() {
  engine_.end();
  last_slow_ = ended_ = ++submitted_;
}

template <class Work> void Queue::with_engine(Lock &lock, Work &&work) {
  is_engine_taken_ = true;
  lock.unlock();
  guard(work, [](auto...) {}); // The engine keeps its failures, and can only run out of memory in doing so.
  lock.lock();
  is_engine_taken_ = false;
  changed_.notify_all();
  if (!jobs_.empty()) has_job_.notify_one();
}

void Queue::enqueue(Kernel &kernel, std::span<const berth_arg> args) {
  Lock lock = enter();
  if (is_idle() && engine_.try_repeat(kernel, args)) end_at_once();
  else enqueue_afresh(lock, kernel, args);
}

[[gnu::noinline]] void Queue::enqueue_afresh(Lock &lock, Kernel &kernel, std::span<const berth_arg> args) {
  check_runtime(runtime, kernel.runtime, "kernel");
  Call call(kernel.signature, args);
  if (call.empty()) return;
  check_arrays(kernel, call, args);
  if (Call launched = call; is_idle() && engine_.try_launch(kernel, args, launched, false)) return end_at_once();
  const bool is_quick = engine_.is_quick(kernel, call);
  // With only quick jobs left, the queue's thread would never catch up with a loop of these.
  while (is_quick && ended_ != submitted_ && has_reached(last_slow_))
    can_run_job() ? run_job(lock) : changed_.wait(lock);
  if (is_quick && is_idle() && engine_.can_run_quick(call)) {
    ++submitted_;
    with_engine(lock, [&] {
      engine_.run_ordinary(kernel, call);
      engine_.end();
    });
    ++ended_;
    return;
  }
  Accesses accesses;
  accesses.add(call);
  submit(lock, accesses, {{}, [this, step = Step(kernel, args), accesses] { engine_.run(step); }}, is_quick);
}

void Queue::replay(Sequence &sequence) {
  check_runtime(runtime, sequence.runtime, "sequence");
  const std::shared_ptr<const Script> script = sequence.script();
  Lock lock = enter();
  if (is_idle() && engine_.try_replay(*script, false)) return end_at_once();
  submit(lock, script->accesses, {{}, [this, script] { engine_.replay(*script); }});
}

void Queue::transfer(Buffer &buffer, bool writes, std::function<void()> work) {
  if (&buffer.store != &runtime.store)
    throw Error(BERTH_ERROR_ARGUMENT, "the buffer belongs to another runtime than the queue");
  Accesses accesses;
  accesses.add(buffer, writes);
  Lock lock = enter();
  submit(lock, accesses, {{}, [this, accesses, work = std::move(work)] { engine_.run_after_all(accesses, work); }});
}

void Queue::follow(const Moment &moment) {
  if (moment.timeline.get() == this || moment.timeline->has_reached(moment.number)) return;
  Lock lock = enter();
  submit(lock, {}, {{moment}, [] {}});
}

Moment Queue::mark() {
  Lock lock = enter();
  if (is_idle() && !engine_.is_full()) {
    engine_.mark();
    end_at_once();
  } else {
    submit(lock, {}, {{}, [this] { engine_.mark(); }});
  }
  return {shared_from_this(), submitted_};
}

void *Queue::share() {
  for (Lock lock = enter();; lock.lock()) {
    if (engine_.is_shared() || (is_idle() && has_reached(submitted_))) return engine_.share();
    const uint64_t last = submitted_;
    lock.unlock();
    reach(last, {});
  }
}

void Queue::submit(Lock &lock, const Accesses &accesses, Job job, bool is_quick) {
  changed_.wait(lock, [&] { return jobs_.size() < most_jobs; });
  if (!thread_.joinable()) thread_ = os::start_thread([this] { serve(); });
  Job &added = jobs_.emplace_back(std::move(job));
  ++submitted_;
  order(accesses, added);
  if (!is_quick || !added.after.empty()) last_slow_ = submitted_;
  if (!engine_.is_shared() || !can_run_job()) has_job_.notify_one();
  // What the program puts on a shared queue next must come after this.
  for (const uint64_t number = submitted_; engine_.is_shared() && ended_ < number;)
    can_run_job() ? run_job(lock) : changed_.wait(lock);
}

// Records the last job's use of its buffers, and what it must follow on other queues.
void Queue::order(const Accesses &accesses, Job &job) {
  const auto state = os::lock_state();
  for (const auto &[buffer, writes] : accesses.list) {
    buffer->must_follow(this, writes, &job.after);
    Buffer::Use &use = buffer->use_by(*this, writes);
    use.any = submitted_;
    if (writes) use.write = submitted_;
  }
}

bool Queue::can_run_job() const {
  const auto has_passed = [](const Moment &moment) { return moment.timeline->has_reached(moment.number); };
  return !is_engine_taken_ && !jobs_.empty() && std::ranges::all_of(jobs_.front().after, has_passed);
}

void Queue::run_job(Lock &lock) {
  Job job = std::move(jobs_.front());
  jobs_.pop_front();
  with_engine(lock, [&] {
    guard(job.work, [](auto...) {});
    job = {}; // It may have the last hold on a buffer, which is to be gone when the work is done.
    engine_.end();
  });
  ++ended_;
}

void Queue::serve() {
  for (Lock lock(mutex_); !is_closing_;) {
    if (can_run_job()) {
      run_job(lock);
    } else if (is_engine_taken_ || jobs_.empty()) {
      has_job_.wait(lock);
    } else {
      // The engine stays free meanwhile, since the other queue may be waiting for this one's earlier work.
      const uint64_t ended = ended_;
      const std::vector<Moment> after = jobs_.front().after;
      lock.unlock();
      for (const auto &[timeline, number] : after) timeline->await(number, {});
      lock.lock();
      if (ended == ended_ && !is_engine_taken_) jobs_.front().after.clear();
    }
  }
}

bool Queue::reach(uint64_t number, Deadline deadline) {
  Lock lock = enter();
  while (!has_reached(number)) {
    if (!is_engine_taken_ && ended_ >= number) {
      with_engine(lock, [&] { engine_.await(number, deadline); });
      if (deadline && os::Clock::now() >= *deadline) break;
    } else if (!deadline && can_run_job()) {
      run_job(lock); // That is sooner than the queue's thread can wake.
    } else if (!deadline) {
      changed_.wait(lock);
    } else if (changed_.wait_until(lock, *deadline) == std::cv_status::timeout) {
      break;
    }
  }
  return has_reached(number);
}

bool Queue::await(uint64_t number, Deadline deadline) {
  return has_reached(number) || (forks_ == os::fork_count() && reach(number, deadline));
}

void Queue::wait(uint64_t number, uint64_t timeout_ns) {
  Deadline deadline;
  if (timeout_ns < longest_timeout_ns) deadline = os::Clock::now() + std::chrono::nanoseconds(timeout_ns);
  if (!has_reached(number) && !reach(number, deadline))
    throw Error(BERTH_ERROR_TIMEOUT, "the queue has not reached the event yet");
  const auto state = os::lock_state();
  if (engine_.failure && engine_.failure->number <= number) throw Error(engine_.failure->error);
}

void Queue::finish() {
  Lock lock = enter();
  const auto [is_shared, last] = std::pair(engine_.is_shared(), submitted_);
  lock.unlock();
  reach(is_shared ? mark().number : last, {}); // A mark comes after the program's own work too.
  const auto state = os::lock_state();
  if (const std::optional<Engine::Failure> failure = std::exchange(engine_.failure, {})) throw Error(failure->error);
}

void Queue::close() {
  if (forks_ != os::fork_count()) {
    // Its thread stayed in the parent, and may have held anything. So the queue is never destroyed here.
    static auto &abandoned = *new std::list<std::shared_ptr<Timeline>>;
    (os::lock_state(), abandoned.push_back(shared_from_this()));
    return;
  }
  reach(last_submitted(), {});
  Lock lock(mutex_);
  changed_.wait(lock, [&] { return !is_engine_taken_; });
  is_closing_ = true;
  engine_.close();
  has_job_.notify_one();
  lock.unlock();
  if (thread_.joinable()) thread_.join();
}

} // namespace berth
