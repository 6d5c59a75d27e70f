#include "backend.h"

namespace berth::opencl {

cl_int drain_and_release(cl_command_queue queue) {
  clFinish(queue);
  return clReleaseCommandQueue(queue);
}

Context::Context(Instance &instance, uint32_t index) : device(instance.devices.at(index)) {
  const std::array<cl_context_properties, 3> properties{CL_CONTEXT_PLATFORM,
                                                        reinterpret_cast<cl_context_properties>(device.platform), 0};
  handle = make("clCreateContext", clReleaseContext, clCreateContext, properties.data(), 1U, &device.handle, nullptr,
                nullptr);
  mapping_queue = make_queue();
}

sdk::Owner<cl_command_queue> Context::make_queue() const {
  return make("clCreateCommandQueue", drain_and_release, clCreateCommandQueue, handle.get(), device.handle, 0U);
}

Memory::Memory(Context &context, uint32_t kind, uint64_t size) {
  // NVIDIA's driver 580 accepts any size, since it allocates at first use.
  if (size > context.device.info.max_allocation_bytes) check(CL_INVALID_BUFFER_SIZE, "clCreateBuffer");
  const bool pinned = kind == BERTH_MEMORY_PINNED;
  const cl_mem_flags flags = pinned ? CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR : CL_MEM_READ_WRITE;
  buffer = make("clCreateBuffer", clReleaseMemObject, clCreateBuffer, context.handle.get(), flags, size, nullptr);
  if (pinned) map(context, size);
}

Memory::Memory(Context &context, void *host, uint64_t size, berth_role role) : may_change(role != BERTH_IN) {
  const cl_mem_flags access = role == BERTH_IN ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE;
  const bool is_shared = (context.device.info.flags & BERTH_DEVICE_SHARES_MEMORY) != 0;
  if (!is_shared && role == BERTH_IN) throw Error(BERTH_ERROR_INCOMPATIBLE, "mapping it might write to it");
  buffer = make("clCreateBuffer", clReleaseMemObject, clCreateBuffer, context.handle.get(),
                access | CL_MEM_USE_HOST_PTR, size, host);
  if (is_shared) mapping = {host, nullptr};
  else map(context, size);
}

sdk::Owner<cl_mem> Memory::region(uint64_t offset, uint64_t size) const {
  const cl_buffer_region range{origin + offset, std::min(size, limit - offset)};
  return make("clCreateSubBuffer", clReleaseMemObject, clCreateSubBuffer, parent != nullptr ? parent : buffer.get(), 0U,
              cl_buffer_create_type{CL_BUFFER_CREATE_TYPE_REGION}, &range);
}

void Memory::map(Context &context, uint64_t size) {
  cl_command_queue queue = context.mapping_queue.get();
  cl_int result = CL_SUCCESS;
  void *const address = clEnqueueMapBuffer(queue, buffer.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size, 0,
                                           nullptr, nullptr, &result);
  check(result, "clEnqueueMapBuffer");
  mapping = {address, [queue, mapped = buffer.get()](void *start) {
               clEnqueueUnmapMemObject(queue, mapped, start, 0, nullptr, nullptr);
               clFinish(queue);
             }};
}

} // namespace berth::opencl
