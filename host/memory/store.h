// A runtime's buffers, and what is done when a device runs out of memory.
#pragma once

#include "memory/buffer.h"

#include <set>

namespace berth {

class Runtime;

class Store {
public:
  explicit Store(Runtime &runtime);

  // Throws ERROR_ARGUMENT.
  std::shared_ptr<Buffer> create(berth_type type, int64_t count);
  // Frees all that is kept only for speed.
  void trim();
  // For when work that a queue had launched has failed, from that number on.
  void lose_writes(const Timeline &timeline, uint64_t since, const std::string &reason);
  void note_move(const Device &device, uint64_t bytes, double seconds);

  Runtime &runtime;
  Pool &pool;
  Heap host_heap;
  // Guarded by os::lock_state().
  std::set<Buffer *> buffers;
  uint64_t clock = 0;

private:
  bool make_room(Context &needy, Timeline::Deadline deadline);
  std::vector<std::shared_ptr<Buffer>> all();
  std::vector<std::shared_ptr<Context>> open_contexts();
};

} // namespace berth
