// A driver's queue, for launches on buffers that are on its device already. One thread at a time uses it.
#pragma once

#include "execution/recording.h"
#include "queue/repeats.h"
#include "queue/step.h"

#include <deque>

namespace berth {

class Stream {
public:
  // The memory of each of a script's buffers, and its serial.
  using Memories = std::vector<std::pair<berth_memory *, uint64_t>>;
  // Gives the route for a call, or null.
  using Router = std::function<Route *(Kernel &, const Call &)>;

  struct Failure {
    uint64_t number; // Of the first piece of work that it may have been.
    Error error;
  };

  // `queue` is of that context. `ended` is the number of the last piece of work before the present one.
  Stream(Device &device, std::shared_ptr<Context> context, sdk::Owner<berth_queue *> queue, const uint64_t &ended);

  // Whether the call can go to the driver as it is, with nothing to wait for or to time.
  bool takes(const Route &route, const Call &call) const;
  // The call, which came of `args`, has its buffers' memory in their place, and is used up.
  void launch(Kernel &kernel, Route &route, Call &call, std::span<const berth_arg> args, std::span<const Claim> claims);
  void launch(Repeat &repeat, std::span<const berth_arg> args) {
    each_of(repeat.free_scalars,
            [&](size_t i) { std::memcpy(&repeat.args[i].value, &args[i].value, sizeof args[i].value); });
    if (repeat.status_use != nullptr) note_use(*repeat.status_use);
    launch(*repeat.kernel, repeat.launch);
  }
  // False if one of its steps has no route that this takes.
  bool replay(const Script &script, const Memories &memories, const Router &router);

  // Starts all that has been launched.
  void mark();
  // Waits for the oldest mark, and returns its number. Empty if the time passes first. An assertion that failed before
  // that mark is put in `failure`.
  std::optional<uint64_t> pass_mark(uint64_t timeout_ns, std::optional<Failure> &failure);

  // For a queue that the program may have added work to.
  void expect_work() { unmarked_ = std::max(unmarked_, 1U); }
  bool has_unmarked() const { return unmarked_ != 0; }
  bool is_busy() const { return has_unmarked() || !marks_.empty(); }
  uint64_t last_marked() const { return marks_.empty() ? 0 : marks_.back().number; }
  // A backend may hold all of its commands back until a mark, so there is one now and then; and so many at most.
  bool wants_mark() const { return unmarked_ >= launches_per_mark_; }
  bool is_full() const { return marks_.size() >= most_marks; }

  Device &device;
  const std::shared_ptr<Context> context;
  Repeats repeats;

private:
  static constexpr size_t most_marks = 64;

  // The status word of one image.
  struct Status {
    Heap::Lease word;
    Block results;          // A zero, and then the word as it was at each mark.
    uint64_t first_use = 0; // Since the last mark.
  };
  struct Result {
    const Image *image;
    const uint32_t *word;
    uint64_t first_use;
  };
  struct Mark {
    uint64_t number;
    sdk::Owner<berth_event *> event;
    std::vector<Result> results;
  };
  struct Recorded {
    struct Part {
      Route *route = nullptr; // Null if the step has no items.
      uint64_t stamp = 0, revision = 0;
      uint32_t first_launch = 0;
    };
    std::weak_ptr<const int> owner;
    uint64_t layout = 0;
    Memories memories;
    std::vector<Part> parts;
    std::vector<Status *> statuses;
    uint32_t launches = 0;
    std::unique_ptr<Recording> recording;
  };

  void launch(const Kernel &kernel, const berth_launch &launch) {
    const auto span = context->span("launch", kernel.info.name);
    driver_.call(&berth_backend::launch, queue_.get(), &launch);
    ++unmarked_;
  }
  void note_use(uint64_t &first_use) const {
    if (first_use == 0) first_use = ended_ + 1;
  }
  Status *status_of(const Image &image);
  berth_program *program_of(Kernel &kernel, Route &route);
  bool record(Recorded &recorded, const Script &script, const Router &router);
  uint32_t set_step(Recorded &recorded, const Script &script, size_t index);

  const uint64_t &ended_;
  Driver &driver_;
  const uint32_t launches_per_mark_;
  uint32_t unmarked_ = 0;
  uint64_t marks_made_ = 0;
  std::vector<std::pair<const Route *, berth_program *>> programs_;
  // In this order, so that events and recordings go first, then the queue, and then the memory that it was using.
  std::map<const Image *, Status> statuses_;
  sdk::Owner<berth_queue *> queue_;
  std::list<Recorded> recorded_;
  std::deque<Mark> marks_;
};

} // namespace berth
