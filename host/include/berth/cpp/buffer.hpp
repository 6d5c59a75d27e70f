// Buffers, which stay where they were last used.
#pragma once

#include <berth/cpp/owner.hpp>
#include <berth/cpp/span.hpp>
#include <berth/cpp/types.hpp>

namespace berth {
inline namespace v1 {
namespace internal {

// The start of an array that a buffer of T is copied from, or to.
template <class T, class Array> const void *source(const Array &array) {
  static_assert(type_of<ElementOf<const Array>> == type_of<T>, "the array's elements are not of the buffer's type");
  return std::data(array);
}
template <class T, class Array> void *target(Array &array) {
  static_assert(!std::is_const_v<ElementOf<Array>>, "a const array cannot be written");
  return const_cast<void *>(source<T>(array));
}

template <class Array> int64_t count(const Array &array) { return static_cast<int64_t>(std::size(array)); }

} // namespace internal

// Pass one to any call in place of an array. A const one is only read.
template <class T> class Buffer : public Owner<berth_buffer, berth_free_buffer> {
  static_assert(type_of<T> != 0 && !std::is_const_v<T>, "a buffer holds integers, Half, float or double");

public:
  Buffer() = default;

  // Of zeros.
  static Result<Buffer> create(const Runtime &runtime, size_t count) {
    berth_buffer *made = nullptr;
    return {Result<>(berth_create_buffer(runtime.get(), type_of<T>, static_cast<int64_t>(count), &made)),
            adopt(runtime, made)};
  }
  template <class Array> static Result<Buffer> copy_of(const Runtime &runtime, const Array &array) {
    Result<Buffer> made = create(runtime, std::size(array));
    if (!made) return made;
    if (const Result<> written = made->write(array); !written) return written.error();
    return made;
  }
  // `handle` must be a buffer of T.
  static Buffer adopt(const Runtime &runtime, berth_buffer *handle) { return {runtime, handle}; }

  size_t size() const noexcept { return static_cast<size_t>(berth_buffer_count(get())); }

  // These copy the whole array, to or from the buffer's elements from `first` on.
  template <class Array> Result<> write(const Array &from, size_t first = 0) {
    return Result<>(
        berth_write_buffer(get(), static_cast<int64_t>(first), internal::count(from), internal::source<T>(from)));
  }
  template <class Array> Result<> read(Array &&to, size_t first = 0) const {
    return Result<>(
        berth_read_buffer(get(), static_cast<int64_t>(first), internal::count(to), internal::target<T>(to)));
  }

  // Its own host memory, which is valid until the buffer is next used.
  Result<Span<T>> map(berth_role role) & { return map_as<T>(role); }
  Result<Span<const T>> map() const & { return map_as<const T>(BERTH_IN); }
  void map() const && = delete;

  // No device means the host.
  Result<> move_to(Text device = {}) const { return Result<>(berth_move_buffer(get(), device)); }
  bool is_on(Text device = {}) const { return berth_buffer_is_on(get(), device) != 0; }

private:
  using Owner::Owner;

  template <class Element> Result<Span<Element>> map_as(berth_role role) const {
    void *data = nullptr;
    return {Result<>(berth_map_buffer(get(), role, &data)),
            Span<Element>(static_cast<T *>(data), data != nullptr ? size() : 0)};
  }
};

} // namespace v1
} // namespace berth
