// The program's own pointers and streams. They belong to the primary context, as cudart's do.
#include "backend.h"

namespace berth::cuda {
namespace {

[[noreturn]] void refuse(const std::string &problem, const char *remedy = "") {
  throw Error(BERTH_ERROR_ARGUMENT, problem, remedy);
}

struct Allocation {
  explicit Allocation(void *address) {
    std::array which{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                     CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                     CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    std::array<void *, which.size()> values{&type, &ordinal, &context, &start, &size};
    check(cuPointerGetAttributes(which.size(), which.data(), values.data(), reinterpret_cast<CUdeviceptr>(address)),
          "cuPointerGetAttributes");
    if (type != CU_MEMORYTYPE_DEVICE)
      refuse("that is not the address of memory on a GPU", "pass the host's memory as an array");
  }

  unsigned type = 0;
  int ordinal = 0;
  CUcontext context = nullptr; // Null if it is from a pool or a mapping, which serve any.
  CUdeviceptr start = 0;
  size_t size = 0;
};

// Such a handle means a stream of whichever context is current.
bool is_default(void *stream) { return stream == nullptr || stream == CU_STREAM_LEGACY; }

CUcontext context_of(void *stream) {
  if (stream == CU_STREAM_PER_THREAD)
    refuse("cudaStreamPerThread is another stream on each of Berth's threads", "make one with cudaStreamCreate");
  CUcontext context = nullptr;
  check(cuStreamGetCtx(static_cast<CUstream>(stream), &context), "cuStreamGetCtx");
  return context;
}

void require_primary(const Context &context, CUcontext found) {
  if (found != nullptr && found != context.handle())
    refuse("it belongs to a context from cuCtxCreate", "use the primary context, as cudart does");
}

} // namespace

sdk::Location Instance::locate(uint32_t kind, void *handle) const {
  if (kind == BERTH_NATIVE_MEMORY) return {static_cast<uint32_t>(Allocation(handle).ordinal)};
  if (is_default(handle)) return {};
  const Context::Scope scope(context_of(handle));
  CUdevice device = 0;
  check(cuCtxGetDevice(&device), "cuCtxGetDevice");
  return {static_cast<uint32_t>(std::ranges::find(devices, device, &Device::handle) - devices.begin())};
}

void Context::await() const {
  const Scope scope(*this);
  check(cuCtxSynchronize(), "cuCtxSynchronize");
}

Memory::Memory(Context &context, sdk::Native given, uint64_t size)
    : device(reinterpret_cast<CUdeviceptr>(given.handle), nullptr) {
  const Allocation allocation(given.handle);
  require_primary(context, allocation.context);
  if (device.get() % 16 != 0)
    refuse("its address is not a multiple of 16, which kernels rely on", "start it at such an address, or copy it");
  if (const uint64_t room = allocation.start + allocation.size - device.get(); size > room)
    refuse(concat("it is to have ", size, " bytes, and its allocation ends after ", room));
}

Queue::Queue(Context &context, sdk::Native given) : context(context), needs_context(is_default(given.handle)) {
  if (!is_default(given.handle)) require_primary(context, context_of(given.handle));
  stream = context.own(static_cast<CUstream>(given.handle), cuStreamSynchronize);
}

} // namespace berth::cuda
