/* Buffers, which stay where they were last used, and pinned host memory.
 *
 * Pass a buffer to any call with berth_buffer_arg. Berth moves it when a call runs somewhere else, through any backend.
 * Any number of threads may read one buffer at a time; as with an array, one that writes it must be alone.
 *
 * Whatever needs a buffer's content fails with BERTH_ERROR_DATA_LOST if that was only on a device that has failed, or
 * if a call failed while writing it, or queued work that was to write it failed.
 * Writing all of it again mends it. */
#ifndef BERTH_API_BUFFER_H
#define BERTH_API_BUFFER_H

#include <berth/api/arg.h>
#include <berth/api/runtime.h>

/* `count` elements of zero. It takes no memory and starts no driver until it is used. */
BERTH_API berth_status berth_create_buffer(berth_runtime *runtime, berth_type type, int64_t count,
                                           berth_buffer **buffer);

/* Waits for the queued work that uses it. A sequence that has it keeps it alive. Null does nothing. */
BERTH_API void berth_free_buffer(berth_buffer *buffer);

/* What it was made with. Both give 0 for a null buffer. */
BERTH_API berth_type berth_buffer_type(const berth_buffer *buffer);
BERTH_API int64_t berth_buffer_count(const berth_buffer *buffer);

/* Copy `count` elements, from the element `first` on. They come after the queued work that they would disturb or that
 * would change what they read, and return when the copy is done. */
BERTH_API berth_status berth_write_buffer(berth_buffer *buffer, int64_t first, int64_t count, const void *from);
BERTH_API berth_status berth_read_buffer(berth_buffer *buffer, int64_t first, int64_t count, void *to);

/* Gives the buffer's own host memory, which saves a copy where the calls run on the CPU. `role` is what you will do
 * with it: BERTH_IN, BERTH_OUT (write all of it) or BERTH_INOUT. The address is valid until the buffer is next used. */
BERTH_API berth_status berth_map_buffer(berth_buffer *buffer, berth_role role, void **data);

/* Puts it on a device now, rather than at the first call there. A null device is the host. Other copies stay valid, so
 * moving it to the host is also how to keep its content safe from a device's failure. */
BERTH_API berth_status berth_move_buffer(berth_buffer *buffer, const char *device);

/* 1 if an up-to-date copy is on that device, or on the host if that is null; otherwise 0, also for a device that
 * does not exist. It waits for queued writes, and asks no driver. */
BERTH_API int berth_buffer_is_on(berth_buffer *buffer, const char *device);

/* Zeroed host memory that devices copy from and to directly. Use it like any array. It is pinned for a device when that
 * first uses it; a driver in a worker process stages it like any other memory. */
BERTH_API berth_status berth_allocate_pinned(berth_runtime *runtime, size_t bytes, void **data);
/* No call may be using it. Null does nothing. */
BERTH_API berth_status berth_free_pinned(berth_runtime *runtime, void *data);

/* Frees the memory that is kept only for speed, on the host and on each device, for another library to use. Berth does
 * this by itself when one of its own allocations fails. */
BERTH_API berth_status berth_trim(berth_runtime *runtime);

#endif
