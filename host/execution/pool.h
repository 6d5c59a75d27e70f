// The threads that share a large call on the CPU, or a large copy to and from staging memory.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>

namespace berth {

class Pool {
public:
  using Work = std::function<void(int64_t begin, int64_t end, unsigned thread)>;

  Pool();
  Pool(const Pool &) = delete;
  Pool &operator=(const Pool &) = delete;
  ~Pool();

  // Calls `work`, which does not throw, on ranges that together cover [0, count), each at most `grain` long.
  // The caller takes part, as thread 0 of at most `most`. The others start at the first use; while another caller
  // has them, this one works alone.
  void share(int64_t count, int64_t grain, const Work &work, unsigned most = UINT32_MAX);

  void copy(void *to, const void *from, size_t size);

  unsigned threads();
  // Before its first use: that many processes on this machine have a pool each.
  void share_machine(unsigned processes) { processes_ = processes; }

private:
  class Crew;

  unsigned processes_ = 1;
  std::atomic<unsigned> threads_{0};
  std::atomic<unsigned> user_{0}; // 0, or the fork count + 1 of the process in which a call has the crew.
  std::unique_ptr<Crew> crew_;
};

} // namespace berth
