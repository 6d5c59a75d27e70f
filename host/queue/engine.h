// Carries out a queue's work, for one thread at a time: straight onto a driver's queue where all that a call needs is
// on the device, and otherwise as an ordinary call, which moves data, fails over, and is waited for.
#pragma once

#include "queue/stream.h"

namespace berth {

class Engine {
public:
  using Deadline = Timeline::Deadline;
  using Failure = Stream::Failure;

  // A null device leaves each call to the usual choice.
  Engine(Runtime &runtime, Device *device, Timeline &timeline);

  // Each piece of work has the number after the last one's, and ends with end(). None of these throws for a failure of
  // the work. Those that start with try_ never wait for earlier work, and return false if they have done nothing.
  // `is_ordered` says that what the work must follow on other queues has ended.
  bool try_repeat(const Kernel &kernel, std::span<const berth_arg> args);
  bool try_launch(Kernel &kernel, std::span<const berth_arg> args, Call &call, bool is_ordered);
  bool try_replay(const Script &script, bool is_ordered);
  void run(const Step &step);
  void run_ordinary(Kernel &kernel, Call &call);
  void replay(const Script &script);
  // Runs `work` once all before it has ended. If it fails, what it was to write is lost.
  void run_after_all(const Accesses &accesses, const std::function<void()> &work);
  void mark();
  void end() {
    ++ended_;
    if (stream_ == nullptr || !stream_->is_busy()) timeline_.done.store(ended_, std::memory_order_release);
    else if (stream_->wants_mark()) mark_now();
  }

  // Waits until that work, which has been ended, is done. False if the deadline passes first.
  bool await(uint64_t number, Deadline deadline);
  // Whether such a call last ran on the CPU in less time than handing it to another thread takes. Any thread may ask.
  bool is_quick(const Kernel &kernel, const Call &call) const {
    const uint64_t key = key_of(kernel, call);
    return quick_[key % quick_.size()].load(std::memory_order_relaxed) == key;
  }
  // Whether it would now find its buffers on the host, and have nothing to wait for.
  bool can_run_quick(const Call &call) const;
  // Whether a mark would have to wait.
  bool is_full() const { return stream_ != nullptr && stream_->is_full(); }
  void close() {
    stream_ = nullptr;
    shared_ = nullptr;
  }

  // From now on its launches go onto the program's queue, or onto one whose handle the program has. No work is under
  // way.
  void wrap(std::shared_ptr<Context> context, void *handle) { go_onto({std::move(context), handle, {}}); }
  void *share();
  bool is_shared() const { return shared_ != nullptr; }

  // The first since it was last cleared. Guarded by os::lock_state().
  std::optional<Failure> failure;

private:
  struct KnownRoutes {
    const Kernel *kernel;
    uint64_t revision;
    const Routes *routes;
  };

  struct Shared {
    std::shared_ptr<Context> context;
    void *handle;
    sdk::Owner<berth_queue *> owner; // Null if it is the program's.
  };

  static uint64_t key_of(const Kernel &kernel, const Call &call) {
    return call.shape() + reinterpret_cast<uintptr_t>(&kernel);
  }
  void fail_work(const Accesses &accesses, const Error &error);
  Route *route_for(Kernel &kernel, const Call &call);
  std::optional<Claim> claim(Buffer &buffer, bool writes, bool is_ordered);
  void go_onto(Shared shared);
  void expect_program();
  void prepare(Device &device);
  void mark_now();
  bool pass_mark(Deadline deadline);
  void drain();
  bool recover(const Error &error, const std::string &subject);
  void fail_stream(const Error &error);
  void fail(uint64_t number, const Error &error);

  Runtime &runtime_;
  Device *const device_;
  Timeline &timeline_;
  uint64_t ended_ = 0;
  std::unique_ptr<Shared> shared_;
  std::unique_ptr<Stream> stream_;
  std::vector<KnownRoutes> known_;
  std::vector<Claim> claims_;
  Stream::Memories memories_;
  std::array<std::atomic<uint64_t>, 61> quick_{};
};

} // namespace berth
