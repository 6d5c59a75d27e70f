#include "execution/partial_sums.h"
#include "execution/task.h"
#include "matching/fit.h"

namespace berth {
namespace {

// Less work than this is done sooner alone, and a range should be worth this much more than claiming it costs.
constexpr float worth_sharing_ns = 8000, range_ns = 4000;
// Reading the clock is small beside this much work.
constexpr float sample_ns = 500;

void run_range(const Task &task, const berth_launch &launch) {
  task.context.driver().call(&berth_backend::launch, static_cast<berth_queue *>(nullptr), &launch);
}

// Cuts a launch into slabs of whole tiles along one axis, and has the pool run them.
class Sharing {
public:
  Sharing(const Task &task, const berth_launch &whole) : task_(task), whole_(whole) {
    // The outermost axis keeps a thread's memory together, unless it is too short to go round.
    const auto slabs_along = [&](size_t axis) { return groups_for(whole.end[axis], task.image.tile[axis]); };
    for (size_t axis = 1; axis < 3; ++axis)
      if (slabs_along(axis) >= std::min<int64_t>(slabs_along(axis_), 256)) axis_ = axis;
    slabs_ = slabs_along(axis_);
    slab_items_ = static_cast<float>(whole.end[0] * whole.end[1] * whole.end[2]) / static_cast<float>(slabs_);
  }

  float run(std::atomic<float> &item_ns) {
    // The last call only hints at this one's cost, which may depend on any scalar. So a call that looks small
    // starts alone and with the clock on, and is shared after all if its first part is slow.
    int64_t done = 0;
    float slab_ns = item_ns.load(std::memory_order_relaxed) * slab_items_;
    if (slab_ns * static_cast<float>(slabs_) < worth_sharing_ns) {
      done =
          slab_ns == 0 ? 1 : std::clamp<int64_t>(static_cast<int64_t>(sample_ns / slab_ns), 1, groups_for(slabs_, 8));
      slab_ns = timed(0, done, whole_.args);
    }
    if (slab_ns * static_cast<float>(slabs_ - done) >= worth_sharing_ns) slab_ns = share(done, slab_ns);
    else if (done < slabs_) launch(done, slabs_, whole_.args);
    item_ns.store(slab_ns / slab_items_, std::memory_order_relaxed);
    return slab_ns * static_cast<float>(slabs_);
  }

private:
  void launch(int64_t first, int64_t last, const berth_launch_arg *args) {
    berth_launch part = whole_;
    part.args = args;
    part.begin[axis_] = first * task_.image.tile[axis_];
    part.end[axis_] = std::min(last * task_.image.tile[axis_], whole_.end[axis_]);
    try {
      run_range(task_, part);
    } catch (Error &error) {
      error.ran = true; // Other ranges may have.
      throw;
    }
  }

  // Returns the nanoseconds per slab.
  float timed(int64_t first, int64_t last, const berth_launch_arg *args) {
    const os::Clock::time_point start = os::Clock::now();
    launch(first, last, args);
    return std::max(std::chrono::duration<float, std::nano>(os::Clock::now() - start).count(), 1.0F) /
           static_cast<float>(last - first);
  }

  float share(int64_t done, float slab_ns) {
    const int64_t count = slabs_ - done;
    PartialSums sums(task_.image, whole_, task_.context.host.pool, slab_ns * static_cast<float>(count));
    const int64_t threads = sums.threads;
    const auto worthwhile = static_cast<int64_t>(range_ns / slab_ns) + 1;
    const int64_t grain = std::min(std::max(worthwhile, count / (16 * threads)), groups_for(count, threads));
    std::atomic<bool> failed{false};
    std::exception_ptr failure;
    const auto work = [&](int64_t begin, int64_t end, unsigned thread) {
      try {
        if (failed.load(std::memory_order_relaxed)) return;
        if (begin == 0) slab_ns = timed(done, done + end, sums.args_for(thread));
        else launch(done + begin, done + end, sums.args_for(thread));
      } catch (...) {
        if (!failed.exchange(true)) failure = std::current_exception();
      }
    };
    task_.context.host.pool.share(count, grain, std::cref(work), sums.threads);
    if (failure) std::rethrow_exception(failure);
    sums.add_up();
    return slab_ns;
  }

  const Task &task_;
  const berth_launch &whole_;
  size_t axis_ = 0;
  int64_t slabs_ = 0;
  float slab_items_ = 0;
};

} // namespace

float run_in_place(const Task &task, Call &call) {
  uint32_t status = 0;
  size_t count = call.arg_count();
  if (!task.image.assertions.empty())
    call.args[count++] = {BERTH_INOUT, BERTH_U32, {.host = &status}, 0, sizeof status};
  const Items &items = call.items;
  const berth_launch whole{sizeof whole, static_cast<uint32_t>(count),   call.args.data(), task.program,
                           {0, 0, 0},    {items[0], items[1], items[2]}, {0, 0, 0}};
  const Size3 &tile = task.image.tile;
  const bool one_tile = items[0] <= tile[0] && items[1] <= tile[1] && items[2] <= tile[2];
  float work_ns = 0;
  if (one_tile || (task.device.flags & BERTH_DEVICE_PARALLEL) == 0) run_range(task, whole);
  else work_ns = Sharing(task, whole).run(task.pace.item_ns);
  check_status(task.image, status);
  return work_ns;
}

} // namespace berth
