#include "execution/task.h"
#include "matching/fit.h"

#include <cmath>

namespace berth {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double first_burst_groups = 1024, burst_seconds = 0.25;

// What the arrays with these roles take in staging memory, with a status word.
uint64_t staged_bytes(const Call &call, std::initializer_list<berth_role> roles, uint32_t margin = 0) {
  uint64_t bytes = Lane::staged_bytes(sizeof(uint32_t));
  for (const berth_role role : roles)
    for (size_t i = 0; i < call.arg_count(); ++i)
      if (call.args[i].role == role) bytes += Lane::staged_bytes(call.args[i].size + 2 * uint64_t{margin});
  return bytes;
}

// A slice whose `inout` results fit one staging block is committed from there, which saves a second copy.
int64_t staged_length(const Call &call, int64_t longest) {
  const auto fits = [&](int64_t count, uint64_t bytes) {
    return staged_bytes(call.slice(0, count), {BERTH_INOUT}) <= bytes;
  };
  if (fits(longest, Lane::max_block_bytes) || !call.can_slice() || !fits(1, Lane::max_block_bytes / 8)) return longest;
  return greatest_count(longest, [&](int64_t count) { return fits(count, Lane::max_block_bytes); });
}

// What is on its way back from one slice.
struct Arrival {
  // An `inout` array that is too large for a staging block waits here until all of it has come.
  struct Copy {
    char *to;
    std::unique_ptr<char[]> from;
    uint64_t bytes;
  };
  std::vector<Copy> copies;
  uint32_t status = 0;
};

constexpr uint32_t no_failure = 0;

// One call, or one slice of one, on its way through a lane.
class Trip {
public:
  Trip(const Task &task, Lane &lane, const Call &call, uint32_t margin)
      : task_(task), lane_(lane), call_(call), margin_(margin), count_(call.arg_count()) {
    for (size_t i = 0; i < count_; ++i) {
      args_[i] = call.args[i];
      if (args_[i].role != BERTH_SCALAR) bind(i, margin);
    }
    for (size_t axis = 0; task.image.takes_base && axis < call.signature->axes.size(); ++axis)
      args_[count_++] = {BERTH_SCALAR, BERTH_I64, {}, 0, sizeof(int64_t)};
    if (has_status()) {
      args_[count_] = {BERTH_INOUT, BERTH_U32, {}, 0, sizeof no_failure};
      bind(count_++, 0);
    }
    lane.prepare(staged_bytes(call, {BERTH_IN, BERTH_OUT, BERTH_INOUT, BERTH_INOUT}, margin));
  }

  // After the first slice, the arrays that are not sliced are on the device already.
  void upload(bool first) {
    for (size_t i = 0; i < call_.arg_count(); ++i) {
      const Parameter &array = call_.signature->parameters[i];
      if (array.is_array() && (array.role != BERTH_OUT || margin_ != 0) && (first || array.sliced))
        lane_.upload(args_[i].value.memory, host(i), bytes(i));
    }
    if (has_status() && first) lane_.upload(args_[count_ - 1].value.memory, &no_failure, sizeof no_failure);
  }

  // A display's watchdog resets a GPU whose submission runs for seconds. So on such a device the first groups are
  // timed, and the rest go in bursts that each end well before that. `group_seconds` carries over from slice to slice.
  void launch_in_bursts(double &group_seconds) {
    if ((task_.device.flags & BERTH_DEVICE_WATCHDOG) == 0 || !task_.image.takes_base) return launch();
    const size_t axis = call_.signature->axes.size() - 1;
    const Size3 &tile = task_.image.tile;
    double row_groups = 1;
    for (size_t inner = 0; inner < axis; ++inner)
      row_groups *= static_cast<double>(groups_for(call_.items[inner], tile[inner]));
    for (Items begin{}, end = call_.items; begin[axis] < call_.length(); begin[axis] = end[axis]) {
      const double groups = group_seconds == 0 ? first_burst_groups : std::max(burst_seconds / group_seconds, 1.0);
      const double rows = std::min(std::ceil(groups / row_groups),
                                   static_cast<double>(groups_for(call_.length() - begin[axis], tile[axis])));
      end[axis] = std::min(begin[axis] + static_cast<int64_t>(rows) * tile[axis], call_.length());
      if (end[axis] == call_.length()) return launch(begin, end);
      lane_.finish();
      const Clock::time_point start = Clock::now();
      launch(begin, end);
      lane_.finish();
      group_seconds = std::chrono::duration<double>(Clock::now() - start).count() / (rows * row_groups);
    }
  }

  void launch() { launch({}, call_.items); }

  void launch(const Items &begin, const Items &end) {
    split_launch(begin, end, task_.image.tile, task_.device.max_groups, [&](berth_launch part) {
      for (size_t axis = 0; task_.image.takes_base && axis < call_.signature->axes.size(); ++axis)
        std::memcpy(&args_[call_.arg_count() + axis].value, &part.begin[axis], sizeof(int64_t));
      part.args = args_.data();
      part.arg_count = static_cast<uint32_t>(count_);
      part.program = task_.program;
      lane_.launch(part);
    });
  }

  // `committed` is called once the results are in the caller's arrays, which may be after later slices have started.
  void download(std::function<void()> committed) {
    // An `out` array may arrive at any time, since a rerun would write all of it again.
    for (size_t i = 0; i < call_.arg_count(); ++i)
      if (args_[i].role == BERTH_OUT) lane_.download(host(i), args_[i].value.memory, bytes(i));
    const bool held = lane_.hold_downloads(staged_bytes(call_, {BERTH_INOUT}, margin_));
    const auto arrival = std::make_shared<Arrival>();
    for (size_t i = 0; i < call_.arg_count(); ++i) {
      if (args_[i].role != BERTH_INOUT || bytes(i) == 0) continue;
      if (!held) arrival->copies.push_back({host(i), std::make_unique_for_overwrite<char[]>(bytes(i)), bytes(i)});
      lane_.download(held ? host(i) : arrival->copies.back().from.get(), args_[i].value.memory, bytes(i));
    }
    if (has_status()) lane_.download(&arrival->status, args_[count_ - 1].value.memory, sizeof arrival->status);
    lane_.after_downloads([arrival, &task = task_, committed = std::move(committed)] {
      for (const Arrival::Copy &copy : arrival->copies) task.pool.copy(copy.to, copy.from.get(), copy.bytes);
      check_status(task.image, arrival->status);
      committed();
    });
  }

private:
  bool has_status() const { return !task_.image.assertions.empty(); }
  char *host(size_t array) const { return static_cast<char *>(call_.args[array].value.host) - margin_; }
  uint64_t bytes(size_t array) const { return call_.args[array].size + 2 * uint64_t{margin_}; }

  void bind(size_t position, uint64_t margin) {
    berth_launch_arg &arg = args_[position];
    arg.offset = margin;
    arg.size = binding_bytes(arg.size) + margin;
    arg.value.memory = lane_.buffer(position, arg.offset + arg.size);
  }

  const Task &task_;
  Lane &lane_;
  const Call &call_;
  uint32_t margin_;
  size_t count_;
  std::array<berth_launch_arg, max_launch_args> args_;
};

} // namespace

void run_staged(const Task &task, Call &call, int64_t longest, const berth_placement &placement) {
  const int64_t length = whole_tiles(call, task.image, staged_length(call, longest));
  std::unique_ptr<Lane> lane = task.context.take_lane();
  if (placement.deadline_ms != 0) lane->deadline = Clock::now() + std::chrono::milliseconds(placement.deadline_ms);
  double group_seconds = 0;
  const Call whole = call;
  for (int64_t first = 0; first < whole.length(); first += length) {
    const Call slice = whole.slice(first, std::min(length, whole.length() - first));
    Trip trip(task, *lane, slice, placement.margin);
    trip.upload(first == 0);
    trip.launch_in_bursts(group_seconds);
    trip.download([&, done = first + slice.length()] {
      if (done < whole.length()) call = whole.slice(done, whole.length() - done);
    });
  }
  lane->finish();
  task.context.give_back(std::move(lane));
}

double time_staged(const Task &task, const Call &call, uint32_t repeats) {
  std::unique_ptr<Lane> lane = task.context.take_lane();
  Trip trip(task, *lane, call, 0);
  trip.upload(true);
  const double seconds = time_repeats(
      repeats, [&] { trip.launch(); }, [&] { lane->finish(); });
  trip.download([] {});
  lane->finish();
  task.context.give_back(std::move(lane));
  return seconds;
}

double time_copy(Context &context, uint64_t bytes, uint32_t repeats) {
  std::unique_ptr<Lane> lane = context.take_lane();
  berth_memory *const to = lane->buffer(0, bytes), *const from = lane->buffer(1, bytes);
  // Memory that was never written, or holds only zeros, may copy faster than real data does.
  std::vector<uint64_t> noise(bytes / 8 + 1);
  for (size_t i = 0; i < noise.size(); ++i) noise[i] = i * 0x9E3779B97F4A7C15;
  lane->prepare(bytes);
  lane->upload(from, noise.data(), bytes);
  const double seconds = time_repeats(
      repeats, [&] { lane->copy(to, from, bytes); }, [&] { lane->finish(); });
  context.give_back(std::move(lane));
  return seconds;
}

} // namespace berth
