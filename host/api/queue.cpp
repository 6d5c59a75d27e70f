#include "api/queue.h"

#include "api/buffer.h"

using namespace berth;
using namespace berth::api;

namespace berth::api {
namespace {

Sequence &object(berth_sequence *sequence) { return object_of<Sequence>(sequence, "sequence"); }
const Moment &object(const berth_work_event *event) { return object_of<const Moment>(event, "event"); }
Queue &queue_of(const Moment &moment) { return static_cast<Queue &>(*moment.timeline); }

} // namespace
} // namespace berth::api

berth_status berth_create_queue(berth_runtime *runtime, const char *device, berth_work_queue **queue) {
  return guarded([&] {
    *required(queue, "queue") = nullptr;
    Runtime &owner = object(runtime);
    *queue = hand_out(std::make_shared<Queue>(owner, device != nullptr ? &owner.inventory.find(device) : nullptr));
  });
}

void berth_free_queue(berth_work_queue *queue) {
  if (queue != nullptr) guarded([&] { object(queue).runtime.handles.remove(object(queue)); });
}

berth_status berth_enqueue(berth_work_queue *queue, berth_kernel *kernel, const berth_arg *args, size_t count) {
  return guarded([&] { object(queue).enqueue(object(kernel), {args, count}); });
}

berth_status berth_enqueue_write(berth_work_queue *queue, berth_buffer *buffer, int64_t first, int64_t count,
                                 const void *from) {
  return guarded([&] {
    if (std::function<void()> write = writer(object(buffer), first, count, from))
      object(queue).transfer(object(buffer), true, std::move(write));
  });
}

berth_status berth_enqueue_read(berth_work_queue *queue, berth_buffer *buffer, int64_t first, int64_t count, void *to) {
  return guarded([&] {
    if (std::function<void()> read = reader(object(buffer), first, count, to))
      object(queue).transfer(object(buffer), false, std::move(read));
  });
}

berth_status berth_finish(berth_work_queue *queue) {
  return guarded([&] { object(queue).finish(); });
}

berth_status berth_mark(berth_work_queue *queue, berth_work_event **event) {
  return guarded([&] {
    if (event != nullptr) *event = nullptr;
    Moment moment = object(queue).mark();
    if (event != nullptr)
      *event = reinterpret_cast<berth_work_event *>(
          object(queue).runtime.handles.add(std::make_shared<Moment>(std::move(moment))));
  });
}

berth_status berth_wait(berth_work_event *event, uint64_t timeout_ns) {
  return guarded([&] { queue_of(object(event)).wait(object(event).number, timeout_ns); });
}

berth_status berth_enqueue_after(berth_work_queue *queue, const berth_work_event *event) {
  return guarded([&] { object(queue).follow(object(event)); });
}

void berth_free_event(berth_work_event *event) {
  if (event != nullptr) guarded([&] { queue_of(object(event)).runtime.handles.remove(object(event)); });
}

berth_status berth_create_sequence(berth_runtime *runtime, berth_sequence **sequence) {
  return guarded([&] {
    *required(sequence, "sequence") = nullptr;
    *sequence =
        reinterpret_cast<berth_sequence *>(object(runtime).handles.add(std::make_shared<Sequence>(object(runtime))));
  });
}

void berth_free_sequence(berth_sequence *sequence) {
  if (sequence == nullptr) return;
  guarded([&] {
    const std::shared_ptr<const Script> script = object(sequence).script();
    for (const Accesses::Access &access : script->accesses.list) access.buffer->await_queues(true);
    object(sequence).runtime.handles.remove(object(sequence));
  });
}

berth_status berth_record(berth_sequence *sequence, berth_kernel *kernel, const berth_arg *args, size_t count) {
  return guarded([&] { object(sequence).add(object(kernel), {args, count}); });
}

berth_status berth_set_scalar(berth_sequence *sequence, size_t call, size_t position, berth_arg value) {
  return guarded([&] { object(sequence).set_scalar(call, position, value); });
}

berth_status berth_replay(berth_work_queue *queue, berth_sequence *sequence) {
  return guarded([&] { object(queue).replay(object(sequence)); });
}
