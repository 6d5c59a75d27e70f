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

void **Parameters::pack(const berth_launch &launch) {
  if (values_.size() < launch.arg_count) {
    values_.resize(launch.arg_count);
    pointers_.resize(launch.arg_count);
    std::ranges::transform(values_, pointers_.begin(), [](uint64_t &value) { return &value; });
  }
  for (uint32_t i = 0; i < launch.arg_count; ++i) {
    const berth_launch_arg &arg = launch.args[i];
    if (arg.role == BERTH_SCALAR) std::memcpy(&values_[i], arg.value.bytes, sizeof values_[i]);
    else values_[i] = sdk::object<Memory>(arg.value.memory).device.get() + arg.offset;
  }
  return pointers_.data();
}

void Queue::launch(Program &program, const berth_launch &launch) {
  const auto start = [&, packed = parameters.pack(launch)] {
    return cuLaunchKernel(program.function, launch.groups[0], launch.groups[1], launch.groups[2], program.group[0],
                          program.group[1], program.group[2], 0, stream.get(), packed, nullptr);
  };
  // Driver 580 takes the context from the stream, which saves the 45 ns of making it current. One that does not
  // refuses the launch, and has then run nothing.
  if (!needs_context) {
    const CUresult result = start();
    needs_context = result == CUDA_ERROR_INVALID_CONTEXT || result == CUDA_ERROR_INVALID_HANDLE;
    if (!needs_context) return check(result, "cuLaunchKernel");
  }
  const Context::Scope scope(context);
  check(start(), "cuLaunchKernel");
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
