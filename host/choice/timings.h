// The estimates for one kernel or for the machine, and their entry in the cache. They are guarded by os::lock_state().
#pragma once

#include "choice/estimate.h"
#include "execution/cache.h"
#include "os/process.h"

#include <unordered_map>
#include <vector>

namespace berth {

class Device;
struct Backend;

// What an estimate is of, in terms that mean the same in another process.
struct Subject {
  // `variant` is the name of the image, where that matters.
  static Subject of(const Device &device, std::string_view variant = {});
  // All that can be said before a backend has been asked for its devices.
  static Subject of(const Backend &backend);

  uint64_t backend = 0, index = 0;
  uint64_t version = 0; // Of the model, the driver and the image. An estimate for another version is dropped.
};

class Timings {
public:
  // What is timed, other than calls. Their keys are shapes, which are odd.
  enum Key : uint64_t { probe = 2, open = 4, load = 6, move = 8 };
  struct Entry {
    Subject subject;
    Estimate estimate;
  };

  Timings(const Cache &cache, std::string_view name) : cache_(cache), name_(name) {}
  Timings(const Timings &) = delete;
  Timings &operator=(const Timings &) = delete;
  ~Timings();

  // These three take the lock.
  void read_once();
  void observe(uint64_t key, const Subject &subject, double seconds, double units = 1);
  // Writes them once the work since the last time makes that a small cost: a program may never close its runtime.
  void note_work(double seconds);

  // What these give is valid while the lock is held, and until the next of them.
  Estimate &at(uint64_t key, const Subject &subject);
  // The lowest for any of a backend's devices, or null.
  Estimate *best_of(uint64_t key, const Subject &backend);

private:
  void write();

  const Cache &cache_;
  const std::string name_;
  std::string cache_key_;
  std::atomic<bool> is_read_{false};
  os::Gate reading_;
  std::unordered_map<uint64_t, std::vector<Entry>> entries_;
  double unwritten_seconds_ = 0, write_after_seconds_ = 0.05;
};

} // namespace berth
