// Arrays in the program's own memory. An array is whatever has std::data and std::size.
#pragma once

#include <cstddef>
#include <iterator>
#include <type_traits>

namespace berth {
inline namespace v1 {
namespace internal {

// With its const.
template <class Array>
using ElementOf =
    std::remove_pointer_t<decltype(void(std::size(std::declval<Array &>())), std::data(std::declval<Array &>()))>;

// Whether the elements of an `Array &&` are still there after the statement. Spans have an element_type; owners do not.
template <class Array, class = void> inline constexpr bool lasts = std::is_lvalue_reference_v<Array>;
template <class Array> inline constexpr bool lasts<Array, std::void_t<typename Array::element_type>> = true;

} // namespace internal

// A pointer and a count, as an array. std::span serves as well, where there is one.
template <class T> class Span {
public:
  using element_type = T;

  Span() = default;
  template <class Count, std::enable_if_t<std::is_integral_v<Count>, int> = 0>
  Span(T *data, Count count) : data_(data), size_(static_cast<size_t>(count)) {}

  T *data() const { return data_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T *begin() const { return data_; }
  T *end() const { return data_ + size_; }
  T &operator[](size_t index) const { return data_[index]; }

private:
  T *data_ = nullptr;
  size_t size_ = 0;
};

} // namespace v1
} // namespace berth
