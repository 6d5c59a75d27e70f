// What one call at a time needs on a device: a queue, device memory for its arrays, and the ring of pinned memory
// through which they travel.
#pragma once

#include "execution/pool.h"
#include "loading/driver.h"
#include "matching/transfers.h"
#include "memory/heap.h"

namespace berth {

class Context;

class Lane {
public:
  explicit Lane(Context &context);

  // The device memory for the argument at `position`, of at least `bytes`. It keeps its content unless it grows.
  berth_memory *scratch(size_t position, uint64_t bytes);
  // Keeps imported memory until the device has finished with it.
  berth_memory *keep(sdk::Owner<berth_memory *> import) { return imports_.emplace_back(std::move(import)).get(); }

  // Lays out the staging memory. Nothing may be in flight.
  void prepare(Ring ring);
  void upload(berth_memory *to, uint64_t offset, const void *from, uint64_t bytes);
  // `to` is written after a wait that succeeded: by finish(), or sooner if its block is needed again.
  void download(void *to, berth_memory *from, uint64_t offset, uint64_t bytes);
  // The same for memory that may be written at any time, and so by the device itself if it is pinned.
  void download_early(void *to, berth_memory *from, uint64_t offset, uint64_t bytes);
  // Makes sure that the next transfers, which total `bytes`, are in one block, so that they are delivered all together
  // or not at all. False if they are too large for that.
  bool hold(uint64_t bytes);
  // Stages a host array in the room that was held, and points `array` there. What is written is delivered as a
  // download.
  void map(berth_launch_arg &array);
  // Calls `then` as soon as all the downloads so far have been delivered.
  void after_downloads(std::function<void()> then) { parts_[current_].sequels.push_back(std::move(then)); }

  void copy(berth_memory *to, uint64_t to_offset, berth_memory *from, uint64_t from_offset, uint64_t bytes);
  void launch(const berth_launch &launch);
  // Waits for everything, and delivers nothing.
  void drain();
  // Waits for everything, and delivers the downloads.
  void finish();

  // Gives back what the last call took.
  void reset();

  // A wait that would go past this stops the driver, and throws ERROR_TIMEOUT.
  std::optional<os::Clock::time_point> deadline;
  bool *has_launched = nullptr; // If there is one, it is set once any item may have run.

private:
  struct Delivery {
    void *to;
    uint64_t offset, size;
  };
  // What is in one block of the ring.
  struct Part {
    uint64_t used = 0;
    std::vector<Delivery> deliveries;
    std::vector<std::function<void()>> sequels;
  };

  template <class Transfer> void in_pieces(uint64_t bytes, Transfer &&transfer);
  uint64_t take(uint64_t bytes);
  void stage(uint64_t offset, const void *from, uint64_t bytes);
  void switch_blocks();
  void record();
  void await(size_t block);
  void settle(size_t block);

  Context &context_;
  Driver &driver_;
  Pool &pool_;
  // In this order, so that events go first, then the queue, and then the memory that it was using.
  std::array<Heap::Lease, max_launch_args> scratch_;
  std::vector<sdk::Owner<berth_memory *>> imports_;
  Block staging_;
  sdk::Owner<berth_queue *> queue_;
  std::array<std::optional<sdk::Owner<berth_event *>>, Ring::max_blocks> in_flight_;
  std::array<Part, Ring::max_blocks> parts_;
  Ring ring_;
  size_t current_ = 0, scratch_end_ = 0;
  bool is_recorded_ = true; // Whether an event follows the last command.
};

} // namespace berth
