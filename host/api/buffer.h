// Buffers at the C boundary.
#pragma once

#include "api/boundary.h"

#include <berth/api/buffer.h>

namespace berth::api {

inline Buffer &object(berth_buffer *buffer) { return static_cast<Buffer &>(object_of<BufferShape>(buffer, "buffer")); }

inline berth_buffer *hand_out(const std::shared_ptr<Buffer> &buffer) {
  return reinterpret_cast<berth_buffer *>(static_cast<BufferShape *>(buffer->store.runtime.handles.add(buffer)));
}

// Check their arguments, and return the copy to be made, which is empty if there is nothing to copy.
std::function<void()> writer(Buffer &buffer, int64_t first, int64_t count, const void *from);
std::function<void()> reader(Buffer &buffer, int64_t first, int64_t count, void *to);

} // namespace berth::api
