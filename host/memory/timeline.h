// A queue, as a buffer knows it: numbered pieces of work, which finish in order.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>

namespace berth {

class Timeline : public std::enable_shared_from_this<Timeline> {
public:
  using Deadline = std::optional<std::chrono::steady_clock::time_point>;

  virtual ~Timeline() = default;

  bool has_reached(uint64_t number) const { return done.load(std::memory_order_acquire) >= number; }
  // Whether the driver has finished all that the work has launched so far.
  bool has_landed(uint64_t number) const { return has_reached(number) || landed >= number; }
  // Returns when that work has ended, however it ended. False if the deadline passes first, or if it never will end
  // here, since this process is a fork.
  virtual bool await(uint64_t number, Deadline deadline) = 0;

  std::atomic<uint64_t> done{0};
  std::atomic<uint64_t> landed{0}; // The work under way, while none of its launches is.
};

// A point on a timeline.
struct Moment {
  std::shared_ptr<Timeline> timeline;
  uint64_t number;
};

} // namespace berth
