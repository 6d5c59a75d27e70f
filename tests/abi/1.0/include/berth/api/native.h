/* Sharing memory and queues with the program's own CUDA or OpenCL code, with no copy. docs/interop.md is the guide.
 *
 * A handle is the API's own: a device pointer or a cudaStream_t, a cl_mem or a cl_command_queue. `device` is an id, or
 * a backend's name if the handle or the machine leaves no choice. Sharing loads that driver into the program's process,
 * and so fails under BERTH_ISOLATE=1.
 *
 * A shared buffer never moves. A call that has one runs where it is, or not at all, whatever BERTH_DEVICES says. After
 * a call fails, what it was writing there is unspecified, as in an array.
 *
 * Work on a shared queue keeps its order with the program's own work there. Any other use of a shared buffer first
 * waits for all of the program's work on that device under CUDA; OpenCL has no such wait, so call clFinish first. */
#ifndef BERTH_API_NATIVE_H
#define BERTH_API_NATIVE_H

#include <berth/api/queue.h>

/* A shared buffer that is the program's memory, which must outlive it and any sequence that has it. A device pointer is
 * a multiple of 16. With a null device or the CPU, `handle` is an address on the host. */
BERTH_API berth_status berth_wrap_buffer(berth_runtime *runtime, const char *device, void *handle, berth_type type,
                                         int64_t count, berth_buffer **buffer);

/* Moves a buffer to that device, or with null to the host, and shares it from then on. The handle is valid until the
 * buffer is freed. Waits for the queued work that uses it, unless it is shared already. */
BERTH_API berth_status berth_share_buffer(berth_buffer *buffer, const char *device, void **handle);

/* A shared queue that is the program's own, which must run its commands in order and outlive this. A call that needs
 * anything moved is finished, rather than only queued, when berth_enqueue returns. */
BERTH_API berth_status berth_wrap_queue(berth_runtime *runtime, const char *device, void *handle,
                                        berth_work_queue **queue);

/* Shares a queue that was made for one device, from then on. The handle is valid until the queue is freed. Waits for
 * its work, unless it is shared already. */
BERTH_API berth_status berth_share_queue(berth_work_queue *queue, void **handle);

#endif
