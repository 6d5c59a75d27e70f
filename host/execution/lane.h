// What one call at a time needs on a device: a queue, device memory for its arrays, and pinned memory through
// which they travel. No driver ever touches the caller's own memory.
#pragma once

#include "execution/pool.h"
#include "loading/driver.h"
#include "signature/call.h"

namespace berth {

class Lane {
public:
  // Staging memory is a ring of blocks of at most this size: the host fills or empties one while the device has others.
  static constexpr uint64_t max_block_bytes = 8 << 20;
  static constexpr size_t block_count = 4;

  Lane(Driver &driver, berth_context *context, Pool &pool);

  // The device memory for the argument at `position`, of at least `bytes`. It keeps its content unless it grows.
  berth_memory *buffer(size_t position, uint64_t bytes);

  // Sizes the staging memory for transfers that total `bytes`. Nothing may be in flight.
  void prepare(uint64_t bytes);
  void upload(berth_memory *to, const void *from, uint64_t bytes);
  // `to` is written after a wait that succeeded: by finish(), or sooner if its block is needed again.
  void download(void *to, berth_memory *from, uint64_t bytes);
  // Makes sure that the next downloads, which total `bytes`, are delivered all together or not at all. False if they
  // are too large for that.
  bool hold_downloads(uint64_t bytes);
  // Calls `then` as soon as all the downloads so far have been delivered.
  void after_downloads(std::function<void()> then) { blocks_[current_].sequels.push_back(std::move(then)); }

  void copy(berth_memory *to, berth_memory *from, uint64_t bytes);
  void launch(const berth_launch &launch);
  // Waits for everything, and delivers the downloads.
  void finish();

  // Frees device memory that is too large to keep between calls.
  void shrink();

  // A wait that would go past this throws ERROR_TIMEOUT.
  std::optional<std::chrono::steady_clock::time_point> deadline;

  // What a transfer of `bytes` takes in a block.
  static uint64_t staged_bytes(uint64_t bytes) { return round_up(bytes, 64); }

private:
  struct Memory {
    sdk::Owner<berth_memory *> handle;
    char *host = nullptr;
    uint64_t size = 0;
  };
  struct Delivery {
    void *to;
    uint64_t offset, size;
  };
  struct Block {
    Memory memory;
    uint64_t used = 0;
    std::vector<Delivery> deliveries;
    std::vector<std::function<void()>> sequels;
  };

  void grow(Memory &memory, uint32_t kind, uint64_t bytes);
  template <class Transfer> void in_pieces(uint64_t bytes, Transfer &&transfer);
  void switch_blocks();
  void record(size_t block);
  void settle(size_t block);

  Driver &driver_;
  berth_context *context_;
  Pool &pool_;
  // In this order, so that events go first, then the queue, and then the memory that it was using.
  std::array<Memory, max_launch_args> buffers_;
  std::array<Block, block_count> blocks_;
  sdk::Owner<berth_queue *> queue_;
  std::array<std::optional<sdk::Owner<berth_event *>>, block_count> in_flight_;
  size_t current_ = 0;
  uint64_t block_bytes_ = 0;
};

} // namespace berth
