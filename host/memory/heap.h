// Memory of one kind that is kept when it is given back, since a driver takes far longer to allocate than a call to
// run.
#pragma once

#include "os/process.h"

#include <berth/abi/launch.h>
#include <berth/sdk/owner.hpp>

#include <atomic>
#include <memory>
#include <vector>

namespace berth {

struct Block {
  sdk::Owner<char *> host = {};           // Null unless the host can address it.
  sdk::Owner<berth_memory *> memory = {}; // Null unless a device can.
  uint64_t size = 0;
};

class Heap {
public:
  struct GiveBack {
    void operator()(Block *block) const {
      if (std::unique_ptr<Block> owned(block); heap != nullptr) heap->give_back(std::move(owned));
    }
    Heap *heap;
  };
  // It must not outlive the heap, nor be dropped under os::lock_state().
  using Lease = std::unique_ptr<Block, GiveBack>;

  static Lease unpooled(Block block) { return {new Block(std::move(block)), {nullptr}}; }

  // `largest` is the most that `allocate` takes, or 0.
  Heap(std::function<Block(uint64_t)> allocate, uint64_t most_idle, uint64_t largest)
      : allocate_(std::move(allocate)), most_idle_(most_idle), largest_(largest) {}

  // At least `bytes`, rounded up to 16, with whatever content.
  Lease take(uint64_t bytes);
  // Frees the blocks that nobody has. False if there were none.
  bool trim();
  // Changes whenever a block is taken, given back or freed.
  uint64_t turnover() const { return turnover_.load(std::memory_order_relaxed); }

private:
  void give_back(std::unique_ptr<Block> block);

  std::function<Block(uint64_t)> allocate_;
  uint64_t most_idle_, largest_;
  std::vector<std::unique_ptr<Block>> idle_; // Oldest first.
  uint64_t idle_bytes_ = 0;
  std::atomic<uint64_t> turnover_{0};
  os::Gate trimming_; // So that nobody finds nothing to free while the memory is still on its way out.
};

} // namespace berth
