#include "execution/task.h"
#include "os/pages.h"

#include <cmath>

namespace berth {
namespace {

// Copying less than this is quicker than importing it.
constexpr uint64_t least_imported_bytes = 64 << 10;
constexpr uint32_t no_failure = 0;

// What is on its way back from one slice.
struct Arrival {
  // An `inout` array that is too large for a staging block waits here until all of it has come.
  struct Copy {
    char *to;
    sdk::Owner<char *> from;
    uint64_t bytes;
  };
  std::vector<Copy> copies;
  uint32_t status = 0;
};

// One call, or one slice of one, on its way through a lane.
class Trip {
public:
  // After the first slice, the arrays that are not sliced are on the device already.
  Trip(const Task &task, Lane &lane, const TransferPlan &plan, const Call &call, uint32_t margin, bool is_first)
      : task_(task), lane_(lane), call_(call), bound_(call), margin_(margin),
        status_(task.image.assertions.empty() ? nullptr : lane.scratch(call.arg_count(), sizeof no_failure)) {
    for (size_t i = 0; i < call.arg_count(); ++i) {
      if (!call.is_host_array(i) || (plan.mapped >> i & 1) != 0) continue;
      copied_ |= 1U << i;
      berth_launch_arg &array = bound_.args[i];
      array.offset = margin;
      array.size += margin;
      array.value.memory = lane.scratch(i, margin + binding_bytes(array.size));
      if ((array.role != BERTH_OUT || margin != 0) && (is_first || call.signature->parameters[i].sliced))
        lane.upload(array.value.memory, 0, host(i), bytes(i));
    }
    if (status_ != nullptr && is_first) lane.upload(status_, 0, &no_failure, sizeof no_failure);
    if (plan.mapped != 0) lane.hold(plan.together);
    each_of(plan.mapped, [&](size_t i) { lane.map(bound_.args[i]); });
    launches_.emplace(bound_, task.image, task.program, status_);
  }

  // `group_seconds` carries over from slice to slice.
  void launch_in_bursts(double &group_seconds) {
    if (!needs_bursts(task_.image, task_.device)) return launch();
    const size_t axis = call_.signature->axes.size() - 1;
    const Size3 &tile = task_.image.tile;
    double row_groups = 1;
    for (size_t inner = 0; inner < axis; ++inner)
      row_groups *= static_cast<double>(groups_for(call_.items[inner], tile[inner]));
    for (Items begin{}, end = call_.items; begin[axis] < call_.length(); begin[axis] = end[axis]) {
      const double rows = std::min(std::ceil(burst_groups(group_seconds) / row_groups),
                                   static_cast<double>(groups_for(call_.length() - begin[axis], tile[axis])));
      end[axis] = std::min(begin[axis] + static_cast<int64_t>(rows) * tile[axis], call_.length());
      if (end[axis] == call_.length()) return launch(begin, end);
      lane_.drain();
      const os::Clock::time_point start = os::Clock::now();
      launch(begin, end);
      lane_.drain();
      group_seconds = os::seconds_since(start) / (rows * row_groups);
      task_.pace.group_seconds = static_cast<float>(group_seconds);
    }
  }

  void launch() { launch({}, call_.items); }

  // An `out` array may arrive at any time, since a rerun would write all of it again.
  void download_outputs() {
    each_of(copied_, [&](size_t i) {
      if (call_.args[i].role == BERTH_OUT) lane_.download_early(host(i), bound_.args[i].value.memory, 0, bytes(i));
    });
  }

  // `committed` is called once the results are in the caller's arrays, which may be after later slices have started.
  void commit(std::function<void()> committed) {
    uint32_t updated = 0;
    uint64_t room = Ring::room_for(sizeof no_failure);
    each_of(copied_, [&](size_t i) {
      if (call_.args[i].role != BERTH_INOUT || bytes(i) == 0) return;
      updated |= 1U << i;
      room += Ring::room_for(bytes(i));
    });
    if (updated == 0 && status_ == nullptr) return lane_.after_downloads(std::move(committed));
    const bool held = lane_.hold(room);
    const auto arrival = std::make_shared<Arrival>();
    each_of(updated, [&](size_t i) {
      if (!held) arrival->copies.push_back({host(i), os::map_pages(bytes(i)), bytes(i)});
      lane_.download(held ? host(i) : arrival->copies.back().from.get(), bound_.args[i].value.memory, 0, bytes(i));
    });
    if (status_ != nullptr) lane_.download(&arrival->status, status_, 0, sizeof arrival->status);
    lane_.after_downloads([arrival, &task = task_, committed = std::move(committed)] {
      for (const Arrival::Copy &copy : arrival->copies)
        task.context.host.pool.copy(copy.to, copy.from.get(), copy.bytes);
      check_status(task.image, arrival->status);
      committed();
    });
  }

private:
  char *host(size_t array) const { return static_cast<char *>(call_.args[array].value.host) - margin_; }
  uint64_t bytes(size_t array) const { return call_.args[array].size + 2 * uint64_t{margin_}; }

  void launch(const Items &begin, const Items &end) {
    const auto span = task_.context.span("launch", task_.image.kernel.c_str());
    launches_->each(begin, end, task_.device, [&](const berth_launch &part) { lane_.launch(part); });
  }

  const Task &task_;
  Lane &lane_;
  const Call &call_;
  Call bound_;
  uint32_t margin_, copied_ = 0;
  berth_memory *status_;
  std::optional<Launches> launches_;
};

// Has the device read the caller's `in` arrays where they are, if that is no slower than reading a copy.
void lend_inputs(Context &context, Lane &lane, Call &call) {
  const bool shares = context.has(BERTH_DEVICE_SHARES_MEMORY);
  for (size_t i = 0; i < call.arg_count(); ++i) {
    berth_launch_arg &array = call.args[i];
    if (array.role != BERTH_IN || call.is_resident(i) || array.size < least_imported_bytes) continue;
    if (!shares && !(context.has(BERTH_DEVICE_MAPS_PINNED) && call.can_slice() && is_streamed(call, i))) continue;
    std::optional<PinnedMemory::Place> place = context.host.pinned.find(context, array.value.host, array.size);
    if (place && place->offset % BERTH_ARRAY_ALIGNMENT != 0) continue;
    // Rounding its size up to 16 stays within its last page.
    if (!place && shares && reinterpret_cast<uintptr_t>(array.value.host) % 16 == 0)
      place = {lane.keep(context.import(array.value.host, binding_bytes(array.size), BERTH_IN)), 0};
    if (!place || place->memory == nullptr) continue;
    array.value.memory = place->memory;
    array.offset = place->offset;
    call.resident |= 1U << i;
  }
}

} // namespace

void run_staged(const Task &task, const Call &given, int64_t longest, const berth_placement &placement,
                Progress &progress) {
  task.context.with_lane([&](Lane &lane) {
    const bool is_plain = placement.margin != 0 || placement.deadline_ms != 0;
    if (placement.deadline_ms != 0) lane.deadline = os::Clock::now() + std::chrono::milliseconds(placement.deadline_ms);
    Call call = given;
    if (!is_plain && longest == call.length()) lend_inputs(task.context, lane, call);
    const TransferPlan plan = plan_transfers(call, task.image, task.device, longest, placement.margin, is_plain);
    lane.prepare(plan.ring);
    lane.has_launched = &progress.has_launched;
    double group_seconds = 0;
    for (int64_t first = 0, end = 0; first < call.length(); first = end) {
      end = std::min(first + plan.slice_length, call.length());
      const Call slice = call.slice(first, end - first);
      Trip trip(task, lane, plan, slice, placement.margin, first == 0);
      trip.launch_in_bursts(group_seconds);
      trip.download_outputs();
      if (plan.commits_slices || end == call.length()) trip.commit([&progress, end] { progress.committed = end; });
    }
    // While nothing is committed, the call can still fail as a whole.
    if (plan.commits_slices && progress.committed == 0) lane.drain();
  });
}

double time_staged(const Task &task, const Call &call, uint32_t repeats) {
  double seconds = 0;
  task.context.with_lane([&](Lane &lane) {
    const TransferPlan plan{.slice_length = call.length(), .ring = Ring::carrying(Ring::max_bytes)};
    lane.prepare(plan.ring);
    Trip trip(task, lane, plan, call, 0, true);
    seconds = time_repeats(repeats, [&] { trip.launch(); }, [&] { lane.drain(); });
    trip.commit([] {});
  });
  return seconds;
}

double time_copy(Context &context, uint64_t bytes, uint32_t repeats) {
  // Memory that was never written, or holds only zeros, may copy faster than real data does.
  std::vector<uint64_t> noise(bytes / 8 + 1);
  for (size_t i = 0; i < noise.size(); ++i) noise[i] = i * 0x9E3779B97F4A7C15;
  double seconds = 0;
  context.with_lane([&](Lane &lane) {
    berth_memory *const to = lane.scratch(0, bytes), *const from = lane.scratch(1, bytes);
    lane.prepare(Ring::carrying(bytes));
    lane.upload(from, 0, noise.data(), bytes);
    seconds = time_repeats(repeats, [&] { lane.copy(to, 0, from, 0, bytes); }, [&] { lane.drain(); });
  });
  return seconds;
}

} // namespace berth
