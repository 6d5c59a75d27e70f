#include "backend.h"

namespace berth::cuda {

Context::Context(Instance &instance, uint32_t device) {
  const CUdevice handle = instance.devices.at(device).handle;
  CUcontext primary = nullptr;
  check(cuDevicePrimaryCtxRetain(&primary, handle), "cuDevicePrimaryCtxRetain");
  handle_ = {primary, [handle](CUcontext) { cuDevicePrimaryCtxRelease(handle); }};
}

Context::Scope::Scope(CUcontext context) { check(cuCtxPushCurrent(context), "cuCtxPushCurrent"); }

Context::Scope::~Scope() {
  CUcontext ours = nullptr;
  cuCtxPopCurrent(&ours);
}

Memory::Memory(Context &context, uint32_t kind, uint64_t size) {
  const Context::Scope scope(context);
  if (kind == BERTH_MEMORY_PINNED) {
    void *address = nullptr;
    check(cuMemHostAlloc(&address, size, CU_MEMHOSTALLOC_DEVICEMAP), "cuMemHostAlloc");
    pinned = context.own(address, cuMemFreeHost);
    map();
  } else {
    CUdeviceptr address = 0;
    check(cuMemAlloc(&address, size), "cuMemAlloc");
    device = context.own(address, cuMemFree);
  }
}

Memory::Memory(Context &context, void *host, uint64_t size, berth_role role) {
  const Context::Scope scope(context);
  const CUresult result = cuMemHostRegister(
      host, size, CU_MEMHOSTREGISTER_DEVICEMAP | (role == BERTH_IN ? CU_MEMHOSTREGISTER_READ_ONLY : 0));
  // The pages are registered already, by the program or for another GPU, or are of a kind that cannot be.
  if (result == CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED || result == CUDA_ERROR_INVALID_VALUE ||
      result == CUDA_ERROR_NOT_SUPPORTED || result == CUDA_ERROR_OPERATING_SYSTEM)
    throw Error(BERTH_ERROR_INCOMPATIBLE, concat("cuMemHostRegister gave ", static_cast<int>(result)));
  check(result, "cuMemHostRegister");
  pinned = context.own(host, cuMemHostUnregister);
  map();
}

void Memory::map() {
  CUdeviceptr address = 0;
  check(cuMemHostGetDevicePointer(&address, host(), 0), "cuMemHostGetDevicePointer");
  device = {address, nullptr};
}

} // namespace berth::cuda
