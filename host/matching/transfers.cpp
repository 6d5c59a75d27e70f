#include "matching/transfers.h"

namespace berth {
namespace {

// A piece should be worth the few driver calls that it takes, and small beside the whole, since the first piece's way
// up and the last one's way down overlap with nothing.
constexpr uint64_t least_piece_bytes = 1 << 20, pieces = 8, most_mapped_bytes = 4 << 20, most_copied_bytes = 8 << 20;
// Fewer groups than this leave a large GPU partly idle.
constexpr int64_t least_slice_groups = 128;
// A call this small spends more on starting a copy than on reading across the bus, even many times over.
constexpr uint64_t tiny_bytes = 32 << 10;
constexpr int64_t tiny_items = 4096;

uint64_t piece_bytes(uint64_t total, uint64_t most) { return std::clamp(total / pieces, least_piece_bytes, most); }

template <class Test> uint32_t host_arrays(const Call &call, Test &&test) {
  uint32_t found = 0;
  for (size_t i = 0; i < call.arg_count(); ++i)
    if (call.is_host_array(i) && test(i)) found |= 1U << i;
  return found;
}

uint64_t bytes_in(const Call &call, uint32_t arrays) {
  uint64_t bytes = 0;
  each_of(arrays, [&](size_t i) { bytes += Ring::room_for(call.args[i].size); });
  return bytes;
}

// What a slice's results and its mapped arrays take.
uint64_t bytes_together(const Call &slice, uint32_t mapped) {
  const uint32_t written = host_arrays(slice, [&](size_t i) { return slice.args[i].role != BERTH_IN; });
  return bytes_in(slice, written | mapped) + Ring::room_for(sizeof(uint32_t));
}

int64_t pipelined_length(const Call &call, const Image &image, uint32_t sliced, uint64_t most_bytes) {
  uint64_t item_bytes = 0;
  each_of(sliced, [&](size_t i) { item_bytes += call.stride(i); });
  const auto items_in = [&](uint64_t bytes) { return std::max<int64_t>(static_cast<int64_t>(bytes / item_bytes), 1); };
  const int64_t filling = std::min(least_slice_groups * image.tile[0], items_in(most_copied_bytes));
  const int64_t length =
      std::max(items_in(piece_bytes(item_bytes * static_cast<uint64_t>(call.length()), most_bytes)), filling);
  return call.length() < length + length / 2 && call.length() <= items_in(most_copied_bytes) ? call.length() : length;
}

// A slice whose `inout` results fit one block is committed from there, which saves a second copy.
int64_t committable_length(const Call &call, int64_t longest) {
  const auto fits = [&](int64_t count, uint64_t bytes) {
    return staged_bytes(call.slice(0, count), BERTH_INOUT) <= bytes;
  };
  if (fits(longest, Ring::max_block_bytes) || !fits(1, Ring::max_block_bytes / 8)) return longest;
  return greatest_count(longest, [&](int64_t count) { return fits(count, Ring::max_block_bytes); });
}

Ring ring_of(uint64_t block_bytes, uint64_t blocks) {
  block_bytes = std::min(Ring::room_for(block_bytes), Ring::max_block_bytes);
  return {block_bytes, std::min({blocks, Ring::max_bytes / block_bytes, Ring::max_blocks})};
}

} // namespace

Ring Ring::carrying(uint64_t bytes, uint64_t together) {
  const uint64_t block = room_for(std::max(std::min(bytes, piece_bytes(bytes, most_copied_bytes)), together));
  return ring_of(block, bytes <= std::min(block, max_block_bytes) ? 1 : bytes / std::min(block, max_block_bytes) + 2);
}

bool is_streamed(const Call &call, size_t array) {
  return call.signature->axes.size() == 1 && call.signature->parameters[array].sliced &&
         call.stride(array) == berth_type_size(call.args[array].type);
}

uint64_t staged_bytes(const Call &call, berth_role role, uint32_t margin) {
  uint64_t bytes = role == BERTH_INOUT ? Ring::room_for(sizeof(uint32_t)) : 0;
  for (size_t i = 0; i < call.arg_count(); ++i)
    if (call.is_host_array(i) && call.args[i].role == role)
      bytes += Ring::room_for(call.args[i].size + 2 * uint64_t{margin});
  return bytes;
}

TransferPlan plan_transfers(const Call &call, const Image &image, const berth_device_info &device, int64_t longest,
                            uint32_t margin, bool is_plain) {
  const std::vector<Parameter> &parameters = call.signature->parameters;
  const bool can_slice = call.can_slice();
  const uint32_t all = host_arrays(call, [](size_t) { return true; }),
                 inout = host_arrays(call, [&](size_t i) { return parameters[i].role == BERTH_INOUT; }),
                 sliced = host_arrays(call, [&](size_t i) { return can_slice && parameters[i].sliced; }),
                 streamed = host_arrays(call, [&](size_t i) { return can_slice && !is_plain && is_streamed(call, i); });
  TransferPlan plan;
  plan.commits_slices = (inout & sliced) != 0;
  // What all items update is updated with atomics, which are slow across the bus.
  const bool is_tiny = !is_plain && call.signature->axes.size() == 1 && bytes_in(call, all) <= tiny_bytes &&
                       call.item_count() <= tiny_items;
  if ((device.flags & BERTH_DEVICE_MAPS_PINNED) != 0)
    plan.mapped = is_tiny && longest == call.length() ? (all & ~inout) | streamed : streamed;
  // Nor do a group's single bytes fill a packet on it.
  plan.mapped &= host_arrays(call, [&](size_t i) { return berth_type_size(parameters[i].type) > 1; });

  // With both kinds of `inout` array, each slice brings the unsliced ones back, so there should be few slices.
  const bool pipelines = streamed != 0 && !is_tiny && !(plan.commits_slices && (inout & ~sliced) != 0);
  int64_t length = plan.commits_slices && !is_tiny ? committable_length(call, longest) : longest;
  if (pipelines)
    length = std::min(length,
                      pipelined_length(call, image, sliced, plan.mapped != 0 ? most_mapped_bytes : most_copied_bytes));
  plan.slice_length = whole_tiles(call, image, length);
  if (plan.slice_length == 0) plan.slice_length = longest;

  const Call slice = call.slice(0, plan.slice_length);
  const auto slices = static_cast<uint64_t>(groups_for(call.length(), plan.slice_length));
  const uint64_t results = staged_bytes(slice, BERTH_INOUT, margin);
  const uint64_t traffic = staged_bytes(slice, BERTH_IN, margin) + staged_bytes(slice, BERTH_OUT, margin) + 2 * results;
  // An unsliced result that comes back only at the end needs no room beside the slices.
  const uint64_t at_end = slices > 1 && !plan.commits_slices ? bytes_in(call, inout) : 0;
  plan.together = bytes_together(slice, plan.mapped) - at_end;
  if (plan.together > Ring::max_block_bytes) plan.mapped = 0;
  if (slices == 1) {
    plan.ring = Ring::carrying(traffic, plan.mapped != 0 ? plan.together : results);
  } else {
    const uint64_t constant = bytes_in(call, all & ~sliced) + Ring::room_for(sizeof(uint32_t));
    const uint64_t each = plan.mapped != 0 ? plan.together : bytes_in(slice, sliced) + results - at_end;
    const uint64_t block = std::max({each, results, least_piece_bytes});
    plan.ring = ring_of(block, slices + 2 * (constant / block) + 2);
  }
  // A worker's commands wait for room with no time limit, so a call with a deadline keeps few of them in flight.
  if (is_plain) plan.ring.blocks = std::min<uint64_t>(plan.ring.blocks, 4);
  return plan;
}

} // namespace berth
