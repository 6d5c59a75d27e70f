// Queues and events, for work that runs while the program goes on.
#pragma once

#include <berth/cpp/sequence.hpp>

#include <chrono>

namespace berth {
inline namespace v1 {

class Event : public Owner<berth_work_event, berth_free_event> {
public:
  Event() = default;
  static Event adopt(const Runtime &runtime, berth_work_event *handle) { return {runtime, handle}; }

  Result<> wait() const { return Result<>(berth_wait(get(), UINT64_MAX)); }
  // BERTH_ERROR_TIMEOUT if the work is not done by then. With no time, it only asks.
  Result<> wait_for(std::chrono::duration<double, std::nano> timeout) const {
    const double ns = timeout.count();
    return Result<>(berth_wait(get(), ns >= 0x1p64 ? UINT64_MAX : ns > 0 ? static_cast<uint64_t>(ns) : 0));
  }

private:
  using Owner::Owner;
};

namespace internal {

inline void free_queue(const Runtime &runtime, berth_work_queue *queue) {
  berth_finish(queue); // Until then, another thread that frees pinned memory must find it.
  open_queues(runtime).remove(queue);
  berth_free_queue(queue);
}

} // namespace internal

// Destroying it waits for its work. So declare it after the vectors that its work uses.
class Queue : public Owner<berth_work_queue, internal::free_queue> {
public:
  Queue() = default;

  // With no device, each call is placed as when it is run.
  static Result<Queue> create(const Runtime &runtime, Text device = {}) {
    berth_work_queue *made = nullptr;
    return {Result<>(berth_create_queue(runtime.get(), device, &made)), adopt(runtime, made)};
  }
  static Queue adopt(const Runtime &runtime, berth_work_queue *handle) {
    Queue queue(runtime, handle);
    if (handle != nullptr) open_queues(runtime).add(handle);
    return queue;
  }

  template <class... Declared, class... Args> Result<> enqueue(const TypedKernel<Declared...> &kernel, Args &&...args) {
    internal::refuse_temporaries<Args...>();
    return kernel.pass([&](auto... list) { return berth_enqueue(get(), kernel.get(), list...); }, args...);
  }
  Result<> replay(const Sequence &sequence) { return Result<>(berth_replay(get(), sequence.get())); }

  // As Buffer's own.
  template <class T, class Array> Result<> write(Buffer<T> &buffer, Array &&from, size_t first = 0) {
    internal::refuse_temporaries<Array>();
    return Result<>(berth_enqueue_write(get(), buffer.get(), static_cast<int64_t>(first), internal::count(from),
                                        internal::source<T>(from)));
  }
  template <class T, class Array> Result<> read(const Buffer<T> &buffer, Array &&to, size_t first = 0) {
    internal::refuse_temporaries<Array>();
    return Result<>(berth_enqueue_read(get(), buffer.get(), static_cast<int64_t>(first), internal::count(to),
                                       internal::target<T>(to)));
  }

  Result<Event> mark() {
    berth_work_event *made = nullptr;
    return {Result<>(berth_mark(get(), &made)), Event::adopt(runtime(), made)};
  }
  // Starts the work so far, as `mark` does, and makes no event.
  Result<> flush() { return Result<>(berth_mark(get(), nullptr)); }
  Result<> after(const Event &event) { return Result<>(berth_enqueue_after(get(), event.get())); }
  Result<> finish() { return Result<>(berth_finish(get())); }

private:
  using Owner::Owner;
};

} // namespace v1
} // namespace berth
