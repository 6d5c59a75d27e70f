// Buffers, queues and sequences, made brief for tests.
#pragma once

#include "support/runtime.h"

#include <memory>

#define OK(call) REQUIRE_MESSAGE((call) == BERTH_OK, std::string(berth_last_error()))

namespace test {

inline bool last_error_has(const std::string &part) { return has(berth_last_error(), part); }

template <class T = float> class Buffer {
public:
  Buffer(const Runtime &runtime, int64_t count) : count(count) {
    OK(berth_create_buffer(runtime.handle, type_of<T>, count, &handle));
  }
  Buffer(const Runtime &runtime, const std::vector<T> &content) : Buffer(runtime, std::ssize(content)) {
    write(content);
  }
  Buffer(const Buffer &) = delete;
  Buffer &operator=(const Buffer &) = delete;
  ~Buffer() { berth_free_buffer(handle); }

  operator berth_arg() const { return berth_buffer_arg(handle); }
  void write(const std::vector<T> &content, int64_t first = 0) const {
    OK(berth_write_buffer(handle, first, std::ssize(content), content.data()));
  }
  std::vector<T> read() const {
    std::vector<T> content(count, T{99});
    OK(berth_read_buffer(handle, 0, count, content.data()));
    return content;
  }
  bool is_on(const char *device) const { return berth_buffer_is_on(handle, device) != 0; }
  bool is_lost() const { return berth_read_buffer(handle, 0, 1, std::array<T, 1>().data()) == BERTH_ERROR_DATA_LOST; }

  berth_buffer *handle = nullptr;
  const int64_t count;
};

class Queue {
public:
  Queue(const Runtime &runtime, const char *device) : runtime_(runtime) {
    OK(berth_create_queue(runtime.handle, device, &handle));
  }
  Queue(const Queue &) = delete;
  Queue &operator=(const Queue &) = delete;
  ~Queue() { berth_free_queue(handle); }

  void add(const std::string &kernel, const std::vector<berth_arg> &args) const {
    OK(berth_enqueue(handle, runtime_.kernel(kernel), args.data(), args.size()));
  }
  std::shared_ptr<berth_work_event> mark() const {
    berth_work_event *event = nullptr;
    OK(berth_mark(handle, &event));
    return {event, berth_free_event};
  }

  berth_work_queue *handle = nullptr;

private:
  const Runtime &runtime_;
};

class Sequence {
public:
  explicit Sequence(const Runtime &runtime) : runtime_(runtime) { OK(berth_create_sequence(runtime.handle, &handle)); }
  Sequence(const Sequence &) = delete;
  Sequence &operator=(const Sequence &) = delete;
  ~Sequence() { berth_free_sequence(handle); }

  void add(const std::string &kernel, const std::vector<berth_arg> &args) const {
    OK(berth_record(handle, runtime_.kernel(kernel), args.data(), args.size()));
  }

  berth_sequence *handle = nullptr;

private:
  const Runtime &runtime_;
};

inline std::vector<berth_arg> saxpy_args(int64_t n, float a, berth_arg x, berth_arg y) {
  return {berth_i64(n), berth_f32(a), x, y};
}

// y + a * x, over the first `n`.
inline std::vector<float> plus(std::vector<float> y, float a, const std::vector<float> &x, int64_t n = -1) {
  for (int64_t i = 0; i < (n < 0 ? std::ssize(y) : n); ++i) y[i] += a * x[i];
  return y;
}

} // namespace test
