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
  check(with_context(start), "cuLaunchKernel");
}

Event::Event(Queue &queue) : queue(queue) {
  if (queue.spare_events.empty()) {
    queue.spare_events.reserve(++queue.event_count); // So that giving one back cannot fail.
    const Context::Scope scope(queue.context);
    CUevent created = nullptr;
    check(cuEventCreate(&created, CU_EVENT_DISABLE_TIMING), "cuEventCreate");
    event = queue.context.own(created, cuEventDestroy);
  } else {
    event = std::move(queue.spare_events.back());
    queue.spare_events.pop_back();
  }
  check(queue.with_context([&] { return cuEventRecord(event.get(), queue.stream.get()); }), "cuEventRecord");
}

void Event::wait(uint64_t timeout_ns) const {
  if (timeout_ns == BERTH_WAIT_FOREVER)
    return check(queue.with_context([&] { return cuEventSynchronize(event.get()); }), "cuEventSynchronize");
  sdk::poll(timeout_ns, [&] {
    const CUresult result = queue.with_context([&] { return cuEventQuery(event.get()); });
    if (result != CUDA_ERROR_NOT_READY) check(result, "cuEventQuery");
    return result == CUDA_SUCCESS;
  });
}

} // namespace berth::cuda
