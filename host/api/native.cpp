#include "api/native.h"

#include "api/queue.h"
#include "matching/filter.h"

#include <berth/api/native.h>

using namespace berth;
using namespace berth::api;

namespace {

// The device with that id, or those of the backend with that name. There is at least one.
std::vector<Device *> devices_named(Runtime &runtime, const char *given) {
  const std::string name = normalise_name(given);
  if (name.contains(':')) return {&runtime.inventory.find(given)};
  std::vector<Device *> devices =
      runtime.inventory.devices([&](const Backend &backend) { return backend.name() == name; });
  std::erase_if(devices, [](const Device *device) { return !device->hidden.empty(); });
  return !devices.empty() ? devices : std::vector{&runtime.inventory.find(given)}; // That throws the reason.
}

Device &only_one(const std::vector<Device *> &devices) {
  if (devices.size() == 1) return *devices[0];
  throw Error(BERTH_ERROR_ARGUMENT, concat(devices[0]->backend.name(), " has ", devices.size(), " devices"),
              concat("name one, such as ", devices[0]->id));
}

// The device and the context that one of the program's handles belongs to.
Anchor locate(Runtime &runtime, const char *named, uint32_t kind, void *handle) {
  std::vector<Device *> devices = devices_named(runtime, named);
  if (kind == BERTH_NATIVE_MEMORY && devices[0]->in_place()) return {};
  const std::shared_ptr<Driver> driver = devices[0]->shared_driver();
  uint32_t place = BERTH_ANY_DEVICE;
  void *context = nullptr;
  driver->call(&berth_native_extension::locate, driver->instance(), kind, handle, &place, &context);
  std::erase_if(devices, [&](const Device *device) { return place != BERTH_ANY_DEVICE && device->place != place; });
  if (devices.empty())
    throw Error(BERTH_ERROR_ARGUMENT, concat("it belongs to that backend's device ", place, ", and not to ", named));
  Device &device = only_one(devices);
  return {&device, device.shared_context(driver->can_join() ? context : nullptr), handle};
}

} // namespace

std::shared_ptr<Buffer> api::wrap(Runtime &runtime, const char *device, void *handle, uint64_t offset, berth_type type,
                                  int64_t count, bool is_read_only) {
  std::shared_ptr<Buffer> buffer = runtime.store.create(type, count);
  if (count == 0) return buffer;
  about("the memory cannot be wrapped", [&] {
    required(handle, "its handle");
    Anchor anchor = device != nullptr ? locate(runtime, device, BERTH_NATIVE_MEMORY, handle) : Anchor{};
    if (offset != 0 && anchor.device != nullptr && !anchor.context->driver().has_addresses())
      throw Error(BERTH_ERROR_ARGUMENT, concat("it starts at an offset, which ", anchor.place(), " cannot take"));
    anchor.handle = static_cast<char *>(handle) + offset;
    if (anchor.device == nullptr && reinterpret_cast<uintptr_t>(anchor.handle) % berth_type_size(type) != 0)
      throw Error(BERTH_ERROR_ARGUMENT, concat("it is not aligned to ", berth_type_size(type), " bytes"));
    anchor.is_read_only = is_read_only;
    buffer->wrap(std::move(anchor));
  });
  return buffer;
}

const Anchor &api::share(Buffer &buffer, const char *device) {
  const Anchor *const anchor = buffer.anchor();
  std::vector<Device *> devices =
      device != nullptr ? devices_named(buffer.store.runtime, device) : std::vector<Device *>{nullptr};
  if (anchor != nullptr && std::ranges::count(devices, anchor->device) != 0) return *anchor;
  Device *const found = device != nullptr ? &only_one(devices) : nullptr;
  buffer.await_queues(true);
  return buffer.share(found != nullptr && !found->in_place() ? found : nullptr);
}

berth_status berth_wrap_buffer(berth_runtime *runtime, const char *device, void *handle, berth_type type, int64_t count,
                               berth_buffer **buffer) {
  return guarded([&] {
    *required(buffer, "buffer") = nullptr;
    *buffer = hand_out(wrap(object(runtime), device, handle, 0, type, count, false));
  });
}

berth_status berth_share_buffer(berth_buffer *buffer, const char *device, void **handle) {
  return guarded([&] {
    *required(handle, "handle") = nullptr;
    *handle = share(object(buffer), device).handle;
  });
}

berth_status berth_wrap_queue(berth_runtime *runtime, const char *device, void *handle, berth_work_queue **queue) {
  return guarded([&] {
    *required(queue, "queue") = nullptr;
    Runtime &owner = object(runtime);
    about("the queue cannot be wrapped", [&] {
      const Anchor found = locate(owner, required(device, "device"), BERTH_NATIVE_QUEUE, handle);
      auto made = std::make_shared<Queue>(owner, found.device);
      made->wrap(found.context, handle);
      *queue = hand_out(made);
    });
  });
}

berth_status berth_share_queue(berth_work_queue *queue, void **handle) {
  return guarded([&] {
    *required(handle, "handle") = nullptr;
    *handle = object(queue).share();
  });
}
