// A program's own use of a GPU API. Each API has a test program, which links its driver and implements this.
#pragma once

#include "support/buffers.h"

namespace test {

class OwnCode {
public:
  // Its device, as Berth names it. Empty if the machine has none.
  static const std::string &device();
  static const char *const backend;
  static const int dlpack_type;

  // These last until the program ends.
  static void *allocate(const std::vector<float> &content);
  static void *make_queue();

  // These are put on the queue. The write is held back for a while, so that work which does not wait for it comes
  // first.
  static void write_late(void *queue, void *memory, const std::vector<float> &content);
  static std::vector<float> read(void *queue, void *memory, size_t count);
};

// Owns a handle that a C function gives through its last parameter.
template <class Handle, class... Parameters, class... Args>
std::shared_ptr<Handle> made(void (*free)(Handle *), berth_status (*make)(Parameters...), Args... args) {
  Handle *handle = nullptr;
  OK(make(args..., &handle));
  return {handle, free};
}

inline std::shared_ptr<berth_buffer> wrapped(const Runtime &runtime, void *memory, int64_t count) {
  return made(berth_free_buffer, berth_wrap_buffer, runtime.handle, OwnCode::backend, memory, BERTH_F32, count);
}

inline berth_arg arg(const std::shared_ptr<berth_buffer> &buffer) { return berth_buffer_arg(buffer.get()); }

} // namespace test

#define INTEROP_SUITE TEST_SUITE("interop" * doctest::skip(test::OwnCode::device().empty()))
