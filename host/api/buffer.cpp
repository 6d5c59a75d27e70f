#include "api/buffer.h"

using namespace berth;
using namespace berth::api;

namespace {

// In bytes.
std::pair<uint64_t, uint64_t> range_in(const Buffer &buffer, int64_t first, int64_t count) {
  if (first < 0 || count < 0 || first > buffer.count || count > buffer.count - first)
    throw Error(BERTH_ERROR_ARGUMENT,
                concat(count, " elements from ", first, " on are not within a buffer of ", buffer.count));
  const uint64_t element = berth_type_size(buffer.type);
  return {static_cast<uint64_t>(first) * element, static_cast<uint64_t>(count) * element};
}

void check_writable(const Buffer &buffer) {
  if (buffer.anchor() != nullptr && buffer.anchor()->is_read_only)
    throw Error(BERTH_ERROR_ARGUMENT, "the buffer is read-only");
}

void move(Buffer &buffer, Device &device) {
  std::shared_ptr<Context> context;
  try {
    context = device.context();
    const uint64_t most = device.description.info.max_allocation_bytes, memory = device.description.info.memory_bytes;
    if ((most != 0 && buffer.bytes() > most) || (memory != 0 && buffer.bytes() > memory))
      throw Error(BERTH_ERROR_OUT_OF_MEMORY, concat("it cannot hold ", buffer.bytes(), " bytes in one piece"));
    buffer.on(device, context, true);
  } catch (const Error &error) {
    if (error.code == BERTH_ERROR_DATA_LOST) throw;
    device.note_failure(context.get(), error);
    throw Error(error.code, concat("the buffer cannot go to ", device.id, ": ", error.what()), error.remedy);
  }
}

} // namespace

std::function<void()> api::writer(Buffer &buffer, int64_t first, int64_t count, const void *from) {
  check_writable(buffer);
  const auto range = range_in(buffer, first, count);
  if (count == 0) return {};
  return [&buffer, range, from = required(from, "from")] { buffer.write(range.first, range.second, from); };
}

std::function<void()> api::reader(Buffer &buffer, int64_t first, int64_t count, void *to) {
  const auto range = range_in(buffer, first, count);
  if (count == 0) return {};
  return [&buffer, range, to = required(to, "to")] { buffer.read(range.first, range.second, to); };
}

berth_status berth_create_buffer(berth_runtime *runtime, berth_type type, int64_t count, berth_buffer **buffer) {
  return guarded([&] {
    *required(buffer, "buffer") = nullptr;
    *buffer = hand_out(object(runtime).store.create(type, count));
  });
}

void berth_free_buffer(berth_buffer *buffer) {
  if (buffer == nullptr) return;
  guarded([&] {
    object(buffer).await_queues(true);
    object(buffer).store.runtime.handles.remove(object(buffer));
  });
}

berth_type berth_buffer_type(const berth_buffer *buffer) {
  return buffer != nullptr ? reinterpret_cast<const BufferShape *>(buffer)->type : 0;
}

int64_t berth_buffer_count(const berth_buffer *buffer) {
  return buffer != nullptr ? reinterpret_cast<const BufferShape *>(buffer)->count : 0;
}

berth_status berth_write_buffer(berth_buffer *buffer, int64_t first, int64_t count, const void *from) {
  return guarded([&] {
    if (const std::function<void()> write = writer(object(buffer), first, count, from)) {
      object(buffer).await_queues(true);
      write();
    }
  });
}

berth_status berth_read_buffer(berth_buffer *buffer, int64_t first, int64_t count, void *to) {
  return guarded([&] {
    if (const std::function<void()> read = reader(object(buffer), first, count, to)) {
      object(buffer).await_queues(false);
      read();
    }
  });
}

berth_status berth_map_buffer(berth_buffer *buffer, berth_role role, void **data) {
  return guarded([&] {
    *required(data, "data") = nullptr;
    if (role != BERTH_IN && role != BERTH_OUT && role != BERTH_INOUT)
      throw Error(BERTH_ERROR_ARGUMENT, "role is not BERTH_IN, BERTH_OUT or BERTH_INOUT");
    if (role != BERTH_IN) check_writable(object(buffer));
    object(buffer).await_queues(role != BERTH_IN);
    *data = object(buffer).map(role);
  });
}

berth_status berth_move_buffer(berth_buffer *buffer, const char *device) {
  return guarded([&] {
    Buffer &moved = object(buffer);
    Device *const found = device != nullptr ? &moved.store.runtime.inventory.find(device) : nullptr;
    moved.await_queues(false);
    const Buffer::Hold hold(moved);
    const bool is_apart = found != nullptr && !found->in_place();
    if (moved.anchor() != nullptr) moved.share(is_apart ? found : nullptr); // It is there already, or cannot go.
    else if (is_apart) move(moved, *found);
    else moved.on_host(true);
  });
}

int berth_buffer_is_on(berth_buffer *buffer, const char *device) {
  bool is_there = false;
  guarded([&] {
    Buffer &asked = object(buffer);
    const Device *const found = device != nullptr ? &asked.store.runtime.inventory.find(device) : nullptr;
    asked.await_queues(false);
    is_there = (os::lock_state(), asked.is_on(found));
  });
  return is_there ? 1 : 0;
}

berth_status berth_allocate_pinned(berth_runtime *runtime, size_t bytes, void **data) {
  return guarded([&] {
    *required(data, "data") = nullptr;
    *data = object(runtime).host.pinned.allocate(bytes);
  });
}

berth_status berth_free_pinned(berth_runtime *runtime, void *data) {
  return guarded([&] {
    if (data != nullptr) object(runtime).host.pinned.free(data);
  });
}

berth_status berth_trim(berth_runtime *runtime) {
  return guarded([&] { object(runtime).store.trim(); });
}
