#include "backend.h"

#include <cstring>
#include <span>

namespace berth::opengl {

Queue::Queue(Context &context)
    : context(context), scalars(context.make_buffer(max_scalar_bytes, GL_DYNAMIC_STORAGE_BIT)) {}

Queue::~Queue() {
  if (context.try_to_enter()) glFinish();
}

void Queue::copy(Memory &to, uint64_t to_offset, Memory &from, uint64_t from_offset, uint64_t size) const {
  context.enter();
  glCopyNamedBufferSubData(from.buffer.get(), to.buffer.get(), static_cast<GLintptr>(from_offset),
                           static_cast<GLintptr>(to_offset), static_cast<GLsizeiptr>(size));
  check("glCopyNamedBufferSubData");
}

void Queue::launch(Program &program, const berth_launch &launch) const {
  context.enter();
  std::array<uint8_t, max_scalar_bytes> packed{};
  uint32_t end = 0, binding = 0;
  for (const berth_launch_arg &arg : std::span(launch.args, launch.arg_count)) {
    if (arg.role == BERTH_SCALAR)
      std::memcpy(&packed.at(berth_place_scalar(arg.type, &end)), arg.value.bytes, arg.size);
    else
      glBindBufferRange(GL_SHADER_STORAGE_BUFFER, binding++, sdk::object<Memory>(arg.value.memory).buffer.get(),
                        static_cast<GLintptr>(arg.offset), static_cast<GLsizeiptr>(arg.size));
  }
  // This takes its place among the commands, so earlier launches keep their scalars.
  glNamedBufferSubData(scalars.get(), 0, end, packed.data());
  glBindBufferBase(GL_UNIFORM_BUFFER, 0, scalars.get());
  glUseProgram(program.handle.get());
  check("binding the arguments");

  glDispatchCompute(launch.groups[0], launch.groups[1], launch.groups[2]);
  // OpenGL orders copies by itself, but not what a shader writes.
  glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT | GL_BUFFER_UPDATE_BARRIER_BIT);
  try {
    check("glDispatchCompute");
  } catch (Error &error) {
    error.ran = true;
    throw;
  }
}

Event::Event(Queue &queue) : context(queue.context) {
  context.enter();
  fence = context.own(glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0), glDeleteSync);
  glFlush();
  check("glFenceSync");
}

void Event::wait(uint64_t timeout_ns) const {
  context.enter();
  // OpenGL has no value that means for ever, so a long one is many short ones.
  constexpr uint64_t step = 1'000'000'000;
  for (uint64_t left = timeout_ns; glClientWaitSync(fence.get(), 0, std::min(left, step)) == GL_TIMEOUT_EXPIRED;
       left -= step)
    if (left <= step) throw sdk::timed_out();
  check("glClientWaitSync");
  // A reset completes every fence.
  if (glGetGraphicsResetStatus() != GL_NO_ERROR) throw Error(BERTH_ERROR_DEVICE_LOST, "the device was reset");
}

} // namespace berth::opengl
