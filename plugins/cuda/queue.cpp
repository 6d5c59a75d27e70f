#include "backend.h"

#include <cstring>

namespace berth::cuda {
namespace {

CUresult drain_and_destroy(CUstream stream) {
  cuStreamSynchronize(stream);
  return cuStreamDestroy(stream);
}

} // namespace

Queue::Queue(Context &context) : context(context) {
  const Context::Scope scope(context);
  CUstream created = nullptr;
  check(cuStreamCreate(&created, CU_STREAM_NON_BLOCKING), "cuStreamCreate");
  stream = context.own(created, drain_and_destroy);
}

void Queue::copy(Memory &to, uint64_t to_offset, Memory &from, uint64_t from_offset, uint64_t size) const {
  const Context::Scope scope(context);
  const CUdeviceptr target = to.device.get() + to_offset, source = from.device.get() + from_offset;
  if (from.host() != nullptr)
    check(cuMemcpyHtoDAsync(target, from.host() + from_offset, size, stream.get()), "cuMemcpyHtoDAsync");
  else if (to.host() != nullptr)
    check(cuMemcpyDtoHAsync(to.host() + to_offset, source, size, stream.get()), "cuMemcpyDtoHAsync");
  else check(cuMemcpyDtoDAsync(target, source, size, stream.get()), "cuMemcpyDtoDAsync");
}

void Queue::launch(Program &program, const berth_launch &launch) {
  values.resize(launch.arg_count);
  pointers.resize(launch.arg_count);
  for (uint32_t i = 0; i < launch.arg_count; ++i) {
    const berth_launch_arg &arg = launch.args[i];
    if (arg.role == BERTH_SCALAR) std::memcpy(&values[i], arg.value.bytes, sizeof values[i]);
    else values[i] = sdk::object<Memory>(arg.value.memory).device.get() + arg.offset;
    pointers[i] = &values[i];
  }
  const Context::Scope scope(context);
  check(cuLaunchKernel(program.function, launch.groups[0], launch.groups[1], launch.groups[2], program.group[0],
                       program.group[1], program.group[2], 0, stream.get(), pointers.data(), nullptr),
        "cuLaunchKernel");
}

Event::Event(Queue &queue) : context(queue.context) {
  const Context::Scope scope(context);
  CUevent created = nullptr;
  check(cuEventCreate(&created, CU_EVENT_DISABLE_TIMING), "cuEventCreate");
  event = context.own(created, cuEventDestroy);
  check(cuEventRecord(created, queue.stream.get()), "cuEventRecord");
}

void Event::wait(uint64_t timeout_ns) const {
  const Context::Scope scope(context);
  if (timeout_ns == BERTH_WAIT_FOREVER) return check(cuEventSynchronize(event.get()), "cuEventSynchronize");
  sdk::poll(timeout_ns, [&] {
    const CUresult result = cuEventQuery(event.get());
    if (result != CUDA_ERROR_NOT_READY) check(result, "cuEventQuery");
    return result == CUDA_SUCCESS;
  });
}

} // namespace berth::cuda
