#include "execution/task.h"
#include "os/pages.h"

namespace berth {
namespace {

constexpr int64_t least_tiles = 8, growth = 8;
// A sample that takes this long is exact enough, and a call that is predicted to take less needs no better one.
constexpr double enough_seconds = 100e-6;
// Less than this may be mostly page faults, or another program's turn on the processor, so it is timed again.
constexpr double cold_seconds = 20e-3;

// Copies of the arrays that a call writes, for it to write instead.
class Copies {
public:
  explicit Copies(const Call &given) : call(given), given_(given) {
    for (size_t i = 0; i < call.arg_count(); ++i)
      if (berth_launch_arg &array = call.args[i]; call.signature->parameters[i].is_written() && array.size != 0)
        array.value.host = pages_.emplace_back(os::map_pages(array.size, array.role == BERTH_INOUT)).get();
  }

  // A kernel that updates an array might not take its own results.
  void refill(Pool &pool) {
    for (size_t i = 0; i < call.arg_count(); ++i)
      if (const berth_launch_arg &array = call.args[i]; array.role == BERTH_INOUT && array.size != 0)
        pool.copy(array.value.host, given_.args[i].value.host, array.size);
  }

  Call call;

private:
  const Call &given_;
  std::vector<sdk::Owner<char *>> pages_;
};

// The seconds for a box of about `wanted` tiles, and its items. It is in the middle, since edges are often cheap.
std::pair<double, double> time_box(const Task &task, const Call &call, int64_t wanted) {
  berth_launch box{};
  double items = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    const int64_t tile = task.image.tile[axis], tiles = groups_for(call.items[axis], tile);
    const int64_t taken = std::min(wanted, tiles);
    wanted /= taken;
    box.begin[axis] = (tiles - taken) / 2 * tile;
    box.end[axis] = std::min(box.begin[axis] + taken * tile, call.items[axis]);
    items *= static_cast<double>(box.end[axis] - box.begin[axis]);
  }
  Call part = call;
  if (const size_t last = call.signature->axes.size() - 1; call.can_slice()) {
    box.end[last] -= box.begin[last];
    part = call.slice(std::exchange(box.begin[last], 0), box.end[last]);
  }
  Copies copies(part);
  uint32_t status = 0;
  copies.call.args[part.arg_count()] = {BERTH_INOUT, BERTH_U32, {.host = &status}, 0, sizeof status};
  box.struct_size = sizeof box;
  box.arg_count = static_cast<uint32_t>(part.arg_count() + (task.image.assertions.empty() ? 0 : 1));
  box.args = copies.call.args.data();
  box.program = task.program;
  const auto time = [&] {
    copies.refill(task.context.host.pool);
    const os::Clock::time_point start = os::Clock::now();
    task.context.driver().call(&berth_backend::launch, static_cast<berth_queue *>(nullptr), &box);
    check_status(task.image, status);
    return os::seconds_since(start);
  };
  const double first = time();
  return {first < cold_seconds ? std::min(first, time()) : first, items};
}

} // namespace

double sample_in_place(const Task &task, const Call &call, bool at_any_cost) {
  int64_t tiles = 1;
  for (size_t axis = 0; axis < 3; ++axis) tiles *= groups_for(call.items[axis], task.image.tile[axis]);
  if (tiles < least_tiles && !at_any_cost) return 0;
  const auto span = task.context.span("choice", "sample");
  const bool is_parallel = (task.device.flags & BERTH_DEVICE_PARALLEL) != 0;
  const int64_t threads = std::min<int64_t>(is_parallel ? task.context.host.pool.threads() : 1, tiles);
  for (int64_t wanted = 1;; wanted *= growth) {
    const auto [seconds, items] = time_box(task, call, wanted);
    const double whole = seconds / items * static_cast<double>(call.item_count()) / static_cast<double>(threads);
    if (seconds > enough_seconds || whole < enough_seconds || wanted * growth > tiles / (least_tiles * threads))
      return whole;
  }
}

} // namespace berth
