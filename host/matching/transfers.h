// How a call's host arrays travel to a device and back. A pure function.
#pragma once

#include "matching/fit.h"

namespace berth {

// Staging memory is a ring of equal blocks: the host fills or empties one while the device has the others.
struct Ring {
  // Room for 8 MiB of data, however it is split among arrays.
  static constexpr uint64_t max_block_bytes = (8 << 20) + (256 << 10), max_bytes = 4 * max_block_bytes;
  static constexpr uint64_t max_blocks = 32;

  // For transfers that total `bytes`, of which `together` must be in one block if they can.
  static Ring carrying(uint64_t bytes, uint64_t together = 0);
  // What a transfer takes in a block. Each starts where a launch can bind it.
  static uint64_t room_for(uint64_t bytes) { return round_up(std::max<uint64_t>(bytes, 1), BERTH_ARRAY_ALIGNMENT); }

  uint64_t block_bytes = 0, blocks = 0;
};

struct TransferPlan {
  int64_t slice_length = 0; // In items of the last axis.
  // Bit k is set if the kernel uses array k where it is staged, with no copy to the device's own memory.
  uint32_t mapped = 0;
  // Whether each slice has `inout` results of its own. If not, the call commits once, at its end.
  bool commits_slices = false;
  uint64_t together = 0; // What a slice that maps arrays needs of one block.
  Ring ring;
};

// Whether each item has one element of the array to itself, so that the kernel is likely to touch each just once.
bool is_streamed(const Call &call, size_t array);

// `longest` is longest_slice's. A plain plan maps nothing, and slices only where it must.
TransferPlan plan_transfers(const Call &call, const Image &image, const berth_device_info &device, int64_t longest,
                            uint32_t margin, bool is_plain);

// What the host arrays with this role take in staging memory, with a status word if the role is `inout`.
uint64_t staged_bytes(const Call &call, berth_role role, uint32_t margin = 0);

} // namespace berth
