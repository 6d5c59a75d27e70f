/* DLPack tensors as shared buffers (see native.h), with no copy. Include DLPack's own header too, of any version.
 *
 * A tensor is on the host, or on a CUDA or OpenCL device; it is row-major with no gaps; and its type is one of Berth's.
 */
#ifndef BERTH_API_DLPACK_H
#define BERTH_API_DLPACK_H

#include <berth/api/buffer.h>

struct DLManagedTensor;
struct DLManagedTensorVersioned;

/* If these succeed, the buffer owns the tensor, and calls its deleter when it goes. If they fail, the caller still
 * does. Nothing may write a buffer whose tensor is marked read-only. */
BERTH_API berth_status berth_from_dlpack(berth_runtime *runtime, struct DLManagedTensor *tensor, berth_buffer **buffer);
BERTH_API berth_status berth_from_dlpack_versioned(berth_runtime *runtime, struct DLManagedTensorVersioned *tensor,
                                                   berth_buffer **buffer);

/* Shares the buffer as berth_share_buffer does, and waits for the queued work that uses it. `shape` has `rank` sizes
 * whose product is the buffer's count; or is null, with a rank of 0, for one dimension. The tensor keeps the memory
 * until its deleter is called, even after berth_free_buffer and berth_close. */
BERTH_API berth_status berth_to_dlpack(berth_buffer *buffer, const char *device, const int64_t *shape, size_t rank,
                                       struct DLManagedTensor **tensor);
BERTH_API berth_status berth_to_dlpack_versioned(berth_buffer *buffer, const char *device, const int64_t *shape,
                                                 size_t rank, struct DLManagedTensorVersioned **tensor);

#endif
