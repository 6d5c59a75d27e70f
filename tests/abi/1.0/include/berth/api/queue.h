/* Queues and events, for work that runs while the program goes on; and sequences, which are recorded once and replayed.
 *
 * A queue runs its work in order. Work on different queues overlaps, except where it shares a buffer that one side
 * writes: that keeps the order in which it was queued. Host memory that queued work names must stay as it is until a
 * wait says that the work is done.
 *
 * Queuing fails only for bad arguments. A failure of the work is reported by the waits, and later work still runs,
 * unless it needs a buffer that the failure has lost. A forked child cannot use its parent's queues. */
#ifndef BERTH_API_QUEUE_H
#define BERTH_API_QUEUE_H

#include <berth/api/buffer.h>

typedef struct berth_work_queue berth_work_queue;
typedef struct berth_work_event berth_work_event;
typedef struct berth_sequence berth_sequence;

/* With a device id, opens that device, and the work runs there or not at all. With null, each call is placed as by
 * berth_run. */
BERTH_API berth_status berth_create_queue(berth_runtime *runtime, const char *device, berth_work_queue **queue);
/* Waits for its work. Null does nothing. */
BERTH_API void berth_free_queue(berth_work_queue *queue);

/* As berth_run, without the wait. It is quickest if every array is a buffer that is on the queue's device. */
BERTH_API berth_status berth_enqueue(berth_work_queue *queue, berth_kernel *kernel, const berth_arg *args,
                                     size_t count);
/* As berth_write_buffer and berth_read_buffer. */
BERTH_API berth_status berth_enqueue_write(berth_work_queue *queue, berth_buffer *buffer, int64_t first, int64_t count,
                                           const void *from);
BERTH_API berth_status berth_enqueue_read(berth_work_queue *queue, berth_buffer *buffer, int64_t first, int64_t count,
                                          void *to);

/* Waits for all the work so far. Returns the first failure since the last berth_finish, and then forgets it. */
BERTH_API berth_status berth_finish(berth_work_queue *queue);

/* Makes an event that comes after all the work so far, and starts that work: OpenCL and Vulkan may hold launches back
 * until an event or a wait. `event` may be null. */
BERTH_API berth_status berth_mark(berth_work_queue *queue, berth_work_event **event);
/* Returns the first failure before the event that berth_finish has not yet returned. After BERTH_ERROR_TIMEOUT the work
 * goes on, and may be waited for again. A timeout of 0 only asks, and UINT64_MAX is none. */
BERTH_API berth_status berth_wait(berth_work_event *event, uint64_t timeout_ns);
/* The queue's later work comes after the event, whether or not the work before that fails. */
BERTH_API berth_status berth_enqueue_after(berth_work_queue *queue, const berth_work_event *event);
/* It may outlive its queue. Null does nothing. */
BERTH_API void berth_free_event(berth_work_event *event);

BERTH_API berth_status berth_create_sequence(berth_runtime *runtime, berth_sequence **sequence);
/* Waits for the queued work that uses its buffers. Null does nothing. */
BERTH_API void berth_free_sequence(berth_sequence *sequence);

/* Checks a call and adds it to the sequence. Runs nothing. */
BERTH_API berth_status berth_record(berth_sequence *sequence, berth_kernel *kernel, const berth_arg *args,
                                    size_t count);
/* Gives one scalar of one call a new value, for the replays that are queued from now on. Both count from 0. A new size
 * has the sequence prepared afresh, and so costs more than any other scalar. */
BERTH_API berth_status berth_set_scalar(berth_sequence *sequence, size_t call, size_t position, berth_arg value);
/* Queues its calls. Once every array is a buffer that is on the queue's device, they go to the driver as one. */
BERTH_API berth_status berth_replay(berth_work_queue *queue, berth_sequence *sequence);

#endif
