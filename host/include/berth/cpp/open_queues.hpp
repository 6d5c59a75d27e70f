// A runtime's queues, so that pinned memory is not freed under their work.
#pragma once

#include <berth/api/queue.h>

#include <algorithm>
#include <mutex>
#include <vector>

namespace berth {
inline namespace v1 {
namespace internal {

class OpenQueues {
public:
  void add(berth_work_queue *queue) {
    const std::lock_guard<std::mutex> lock(mutex_);
    queues_.push_back(queue);
  }

  void remove(berth_work_queue *queue) {
    const std::lock_guard<std::mutex> lock(mutex_);
    queues_.erase(std::remove(queues_.begin(), queues_.end(), queue), queues_.end());
  }

  // By events, since berth_finish would take a failure from whoever is to hear of it.
  void await_all() {
    const std::lock_guard<std::mutex> lock(mutex_);
    for (berth_work_queue *const queue : queues_) {
      berth_work_event *event = nullptr;
      if (berth_mark(queue, &event) == BERTH_OK) berth_wait(event, UINT64_MAX);
      berth_free_event(event);
    }
  }

private:
  std::mutex mutex_;
  std::vector<berth_work_queue *> queues_;
};

} // namespace internal
} // namespace v1
} // namespace berth
