// Queues at the C boundary.
#pragma once

#include "api/boundary.h"
#include "queue/queue.h"

#include <berth/api/queue.h>

namespace berth::api {

inline Queue &object(berth_work_queue *queue) { return object_of<Queue>(queue, "queue"); }

inline berth_work_queue *hand_out(const std::shared_ptr<Queue> &queue) {
  return reinterpret_cast<berth_work_queue *>(
      queue->runtime.handles.add(queue, [&closed = *queue] { closed.close(); }));
}

} // namespace berth::api
