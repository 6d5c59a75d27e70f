#include "backend.h"

namespace berth::opencl {
namespace {

constexpr cl_bool blocking = CL_FALSE;

// CL_COMPLETE, a later stage, or the command's error.
cl_int status_of(const sdk::Owner<cl_event> &command) {
  cl_int status = CL_COMPLETE;
  check(clGetEventInfo(command.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr),
        "clGetEventInfo");
  return status;
}

} // namespace

template <class Enqueue, class... Args> void Queue::enqueue(const char *call, Enqueue function, Args... args) {
  cl_event event = nullptr;
  check(function(handle.get(), args..., 0, nullptr, &event), call);
  commands.emplace_back(event, clReleaseEvent);
  has_unseen = false;
}

void Queue::copy(Memory &to, uint64_t to_offset, Memory &from, uint64_t from_offset, uint64_t size) {
  if (from.host() != nullptr)
    enqueue("clEnqueueWriteBuffer", clEnqueueWriteBuffer, to.buffer.get(), blocking, to_offset, size,
            from.host() + from_offset);
  else if (to.host() != nullptr)
    enqueue("clEnqueueReadBuffer", clEnqueueReadBuffer, from.buffer.get(), blocking, from_offset, size,
            to.host() + to_offset);
  else
    enqueue("clEnqueueCopyBuffer", clEnqueueCopyBuffer, from.buffer.get(), to.buffer.get(), from_offset, to_offset,
            size);
}

void Queue::launch(Program &program, const berth_launch &launch) {
  std::vector<sdk::Owner<cl_mem>> regions; // The queue retains them until the kernel has run.
  const std::lock_guard lock(program.launching);
  for (cl_uint i = 0; i < launch.arg_count; ++i) {
    const berth_launch_arg &arg = launch.args[i];
    if (arg.role == BERTH_SCALAR) {
      check(clSetKernelArg(program.kernel.get(), i, arg.size, arg.value.bytes), "clSetKernelArg");
      continue;
    }
    const Memory &memory = sdk::object<Memory>(arg.value.memory);
    cl_mem buffer = memory.buffer.get();
    // A driver may keep a copy of imported memory. One that does not makes nothing of this write, or of read_back.
    if (memory.may_change)
      enqueue("clEnqueueWriteBuffer", clEnqueueWriteBuffer, buffer, blocking, arg.offset, arg.size,
              memory.host() + arg.offset);
    if (arg.offset != 0) buffer = regions.emplace_back(memory.region(arg.offset, arg.size)).get();
    check(clSetKernelArg(program.kernel.get(), i, sizeof(cl_mem), &buffer), "clSetKernelArg");
  }
  std::array<size_t, 3> threads{};
  for (size_t axis = 0; axis < 3; ++axis) threads[axis] = launch.groups[axis] * program.group[axis];
  // An event costs half as much again as the launch. The first keeps its own, which may be all that a wait needs.
  if (device.failures_stick && (is_shared || !commands.empty())) {
    check(clEnqueueNDRangeKernel(handle.get(), program.kernel.get(), 3, nullptr, threads.data(), program.group.data(),
                                 0, nullptr, nullptr),
          "clEnqueueNDRangeKernel");
    has_unseen = true;
  } else {
    enqueue("clEnqueueNDRangeKernel", clEnqueueNDRangeKernel, program.kernel.get(), 3U, nullptr, threads.data(),
            program.group.data());
  }
  read_back(launch);
}

void Queue::read_back(const berth_launch &launch) try {
  for (const berth_launch_arg &arg : std::span(launch.args, launch.arg_count)) {
    if (arg.role != BERTH_OUT && arg.role != BERTH_INOUT) continue;
    if (const Memory &memory = sdk::object<Memory>(arg.value.memory); memory.may_change)
      enqueue("clEnqueueReadBuffer", clEnqueueReadBuffer, memory.buffer.get(), blocking, arg.offset, arg.size,
              memory.host() + arg.offset);
  }
} catch (Error &error) {
  error.ran = true;
  throw;
}

Event::Event(Queue &queue) {
  if (queue.commands.empty() || queue.has_unseen || queue.is_shared)
    queue.enqueue("clEnqueueMarkerWithWaitList", clEnqueueMarkerWithWaitList);
  check(clFlush(queue.handle.get()), "clFlush");
  commands.swap(queue.commands);
}

void Event::wait(uint64_t timeout_ns) const {
  cl_event last = commands.back().get();
  cl_int waited = CL_SUCCESS;
  if (timeout_ns == BERTH_WAIT_FOREVER) waited = clWaitForEvents(1, &last);
  else sdk::poll(timeout_ns, [&] { return status_of(commands.back()) <= CL_COMPLETE; });
  for (const sdk::Owner<cl_event> &command : commands) {
    const cl_int status = std::min<cl_int>(status_of(command), CL_COMPLETE);
    // From a command that had started, this is how NVIDIA's driver reports an illegal access.
    if (status == CL_OUT_OF_RESOURCES)
      throw Error(BERTH_ERROR_KERNEL_FAULT, "a command was aborted, as by an illegal access (status -5)");
    check(status, "a command");
  }
  check(waited, "clWaitForEvents");
}

} // namespace berth::opencl
