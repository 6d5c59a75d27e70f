// The program's own memory at the C boundary.
#pragma once

#include "api/buffer.h"

namespace berth::api {

// As berth_wrap_buffer. The buffer is not yet among the runtime's handles.
std::shared_ptr<Buffer> wrap(Runtime &runtime, const char *device, void *handle, uint64_t offset, berth_type type,
                             int64_t count, bool is_read_only);
// As berth_share_buffer.
const Anchor &share(Buffer &buffer, const char *device);

} // namespace berth::api
