// A queue, as a buffer knows it: numbered pieces of work, which finish in order.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace berth {

class Timeline : public std::enable_shared_from_this<Timeline> {
public:
  virtual ~Timeline() = default;

  bool has_reached(uint64_t number) const { return done_.load(std::memory_order_acquire) >= number; }
  // Returns when that work has ended, however it ended. False if it never will here, since this process is a fork.
  virtual bool await(uint64_t number) = 0;

protected:
  std::atomic<uint64_t> done_{0};
};

// A point on a timeline.
struct Moment {
  std::shared_ptr<Timeline> timeline;
  uint64_t number;
};

} // namespace berth
