#include "backend.h"

namespace berth::cuda {

Context::Context(Instance &instance, uint32_t device) {
  const CUdevice handle = instance.devices.at(device).handle;
  CUcontext primary = nullptr;
  check(cuDevicePrimaryCtxRetain(&primary, handle), "cuDevicePrimaryCtxRetain");
  handle_ = {primary, [handle](CUcontext) { cuDevicePrimaryCtxRelease(handle); }};
}

Context::Scope::Scope(const Context &context) { check(cuCtxPushCurrent(context.handle_.get()), "cuCtxPushCurrent"); }

Context::Scope::~Scope() {
  CUcontext ours = nullptr;
  cuCtxPopCurrent(&ours);
}

Memory::Memory(Context &context, uint32_t kind, uint64_t size) {
  const Context::Scope scope(context);
  if (kind == BERTH_MEMORY_PINNED) {
    void *address = nullptr;
    check(cuMemHostAlloc(&address, size, 0), "cuMemHostAlloc");
    pinned = context.own(address, cuMemFreeHost);
  } else {
    CUdeviceptr address = 0;
    check(cuMemAlloc(&address, size), "cuMemAlloc");
    device = context.own(address, cuMemFree);
  }
}

} // namespace berth::cuda
