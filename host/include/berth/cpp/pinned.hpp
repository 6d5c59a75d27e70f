// Host memory that devices copy from and to directly.
#pragma once

#include <berth/cpp/owner.hpp>

namespace berth {
inline namespace v1 {
namespace internal {

inline void free_pinned(const Runtime &runtime, void *data) {
  open_queues(runtime).await_all();
  berth_free_pinned(runtime.get(), data);
}

} // namespace internal

// An array like any other, of zeros at first. Destroying it waits for the work on the runtime's queues.
template <class T> class Pinned : public Owner<void, internal::free_pinned> {
  static_assert(std::is_trivially_copyable_v<T>, "pinned memory holds plain data");

public:
  Pinned() = default;

  static Result<Pinned> create(const Runtime &runtime, size_t count) {
    if (count > SIZE_MAX / sizeof(T))
      return Failure(BERTH_ERROR_ARGUMENT, "pinned memory cannot have " + std::to_string(count) + " elements");
    void *made = nullptr;
    return {Result<>(berth_allocate_pinned(runtime.get(), count * sizeof(T), &made)), adopt(runtime, made, count)};
  }
  // `data` must come from berth_allocate_pinned.
  static Pinned adopt(const Runtime &runtime, void *data, size_t count) { return {runtime, data, count}; }

  size_t size() const noexcept { return get() != nullptr ? count_ : 0; }
  T *data() noexcept { return static_cast<T *>(get()); }
  const T *data() const noexcept { return static_cast<const T *>(get()); }
  T *begin() noexcept { return data(); }
  const T *begin() const noexcept { return data(); }
  T *end() noexcept { return data() + size(); }
  const T *end() const noexcept { return data() + size(); }
  T &operator[](size_t index) noexcept { return data()[index]; }
  const T &operator[](size_t index) const noexcept { return data()[index]; }

private:
  Pinned(const Runtime &runtime, void *data, size_t count) : Owner(runtime, data), count_(count) {}

  size_t count_ = 0;
};

} // namespace v1
} // namespace berth
