// A copy for each thread of the arrays that an image accumulates into. Adding to one's own memory is many times
// faster than an atomic addition to shared memory.
#pragma once

#include "execution/pool.h"
#include "matching/image.h"

namespace berth {

class PartialSums {
public:
  // `work_ns` is how long the launch would take on one thread.
  PartialSums(const Image &image, const berth_launch &launch, Pool &pool, float work_ns);

  // The launch's arguments as this thread is to use them. Thread 0 has the caller's own arrays.
  const berth_launch_arg *args_for(unsigned thread);
  // Adds the copies to the caller's arrays.
  void add_up();

  unsigned threads; // As many as repay their copies.

private:
  struct Copy {
    std::vector<berth_launch_arg> args;
    std::vector<std::vector<uint64_t>> arrays;
  };
  template <class T> void add_up(uint32_t position);

  const std::vector<uint32_t> &positions_;
  const berth_launch &launch_;
  Pool &pool_;
  std::vector<Copy> copies_;
};

} // namespace berth
