// The program's own contexts, buffers and queues. Berth holds a reference to each.
#include "backend.h"

namespace berth::opencl {
namespace {

[[noreturn]] void refuse(const std::string &problem, const char *remedy = "") {
  throw Error(BERTH_ERROR_ARGUMENT, problem, remedy);
}

template <class T, class Handle>
T ask(cl_int (*get)(Handle, cl_uint, size_t, void *, size_t *), void *handle, cl_uint which) {
  std::array<T, 1> value{};
  if (const cl_int result = get(static_cast<Handle>(handle), which, sizeof value, value.data(), nullptr);
      result != CL_SUCCESS)
    refuse(concat("OpenCL does not know it as that kind of object (error ", result, ")"));
  return value[0];
}

std::vector<cl_device_id> devices_in(cl_context context) {
  std::vector<cl_device_id> devices(ask<cl_uint>(clGetContextInfo, context, CL_CONTEXT_NUM_DEVICES));
  check(clGetContextInfo(context, CL_CONTEXT_DEVICES, std::span(devices).size_bytes(), devices.data(), nullptr),
        "clGetContextInfo");
  return devices;
}

template <class Handle> sdk::Owner<Handle> hold(void *handle, cl_int (*retain)(Handle), cl_int (*release)(Handle)) {
  check(retain(static_cast<Handle>(handle)), "clRetain");
  return {static_cast<Handle>(handle), release};
}

} // namespace

sdk::Location Instance::locate(uint32_t kind, void *handle) const {
  const bool is_memory = kind == BERTH_NATIVE_MEMORY;
  auto *const context = is_memory ? ask<cl_context>(clGetMemObjectInfo, handle, CL_MEM_CONTEXT)
                                  : ask<cl_context>(clGetCommandQueueInfo, handle, CL_QUEUE_CONTEXT);
  const std::vector<cl_device_id> candidates =
      is_memory ? devices_in(context) : std::vector{ask<cl_device_id>(clGetCommandQueueInfo, handle, CL_QUEUE_DEVICE)};
  if (candidates.size() != 1) return {BERTH_ANY_DEVICE, context};
  const auto found = std::ranges::find(devices, candidates[0], &Device::handle);
  if (found == devices.end())
    refuse("its device is not one that the driver lists, so it is a sub-device, or the handle is of another kind");
  return {static_cast<uint32_t>(found - devices.begin()), context};
}

Context::Context(Instance &instance, uint32_t index, sdk::Native given)
    : device(instance.devices.at(index)), handle(hold(given.handle, clRetainContext, clReleaseContext)) {
  if (std::ranges::count(devices_in(handle.get()), device.handle) == 0) refuse("its context does not have that device");
  mapping_queue = make_queue();
}

Memory::Memory(Context & /*context*/, sdk::Native given, uint64_t size) {
  if (ask<cl_mem_object_type>(clGetMemObjectInfo, given.handle, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER)
    refuse("it is not a buffer");
  if (const auto room = ask<size_t>(clGetMemObjectInfo, given.handle, CL_MEM_SIZE); size > room)
    refuse(concat("it is to have ", size, " bytes, and has ", room));
  is_read_only = (ask<cl_mem_flags>(clGetMemObjectInfo, given.handle, CL_MEM_FLAGS) & CL_MEM_READ_ONLY) != 0;
  parent = ask<cl_mem>(clGetMemObjectInfo, given.handle, CL_MEM_ASSOCIATED_MEMOBJECT);
  origin = ask<size_t>(clGetMemObjectInfo, given.handle, CL_MEM_OFFSET);
  limit = size;
  buffer = hold(given.handle, clRetainMemObject, clReleaseMemObject);
}

Queue::Queue(Context &context, sdk::Native given) : device(context.device), is_shared(true) {
  if ((ask<cl_command_queue_properties>(clGetCommandQueueInfo, given.handle, CL_QUEUE_PROPERTIES) &
       CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0)
    refuse("it runs its commands out of order", "make one without CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE");
  handle = hold(given.handle, clRetainCommandQueue, drain_and_release);
}

} // namespace berth::opencl
