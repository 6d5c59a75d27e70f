// What the automatic choice remembers of one kernel.
#pragma once

#include "choice/timings.h"

#include <memory>

namespace berth {

struct Field;
struct Route;

class Habits {
public:
  Habits(const Cache &cache, std::string_view signature) : timings(cache, signature) {}

  // The CPU's route, if calls of this shape are known to end there before another device could begin. It takes no lock.
  Route *if_small(uint64_t shape) const {
    return small_[slot(shape)].load(std::memory_order_acquire) == shape ? home_.load(std::memory_order_relaxed)
                                                                        : nullptr;
  }
  void note_small(uint64_t shape, Route &home) {
    home_ = &home;
    small_[slot(shape)] = shape;
  }
  void forget_small(uint64_t shape) { small_[slot(shape)] = 0; }
  void forget_small() {
    for (std::atomic<uint64_t> &shape : small_) shape = 0;
  }

  Timings timings;
  std::shared_ptr<const Field> field; // Guarded by os::lock_state().

private:
  static size_t slot(uint64_t shape) { return shape >> 57; }

  std::atomic<Route *> home_{nullptr};
  std::array<std::atomic<uint64_t>, 128> small_{};
};

} // namespace berth
