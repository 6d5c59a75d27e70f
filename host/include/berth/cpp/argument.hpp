// From C++ values to berth_arg.
#pragma once

#include <berth/cpp/buffer.hpp>

#include <limits>

namespace berth {
inline namespace v1 {
namespace internal {

// What a value is to a kernel: T for a scalar, and T * or const T * for an array or a buffer. Void if it is none.
template <class Value, class = void> struct Passed {
  using type = std::conditional_t<type_of<Value> != 0, std::remove_const_t<Value>, void>;
};
template <class Array> struct Passed<Array, std::void_t<ElementOf<Array>>> {
  using type = std::conditional_t<type_of<ElementOf<Array>> != 0, ElementOf<Array> *, void>;
};
template <class T> struct Passed<Buffer<T>> {
  using type = T *;
};
template <class T> struct Passed<const Buffer<T>> {
  using type = const T *;
};
// NOLINTNEXTLINE(readability-redundant-typename): C++17 needs it.
template <class Value> using PassedAs = typename Passed<std::remove_reference_t<Value>>::type;

template <class Value> constexpr bool is_raw = std::is_same_v<std::decay_t<Value>, berth_arg>;
template <class Value> constexpr bool is_array = std::is_pointer_v<PassedAs<Value>>;
template <class Value> constexpr bool is_const_array = std::is_const_v<std::remove_pointer_t<PassedAs<Value>>>;
template <class Value> constexpr berth_type passed_type = type_of<std::remove_pointer_t<PassedAs<Value>>>;
template <class Value>
constexpr bool is_buffer = std::is_base_of_v<Owner<berth_buffer, berth_free_buffer>, std::decay_t<Value>>;

// For what is used after the statement. Freeing a buffer waits for its work, so that may be a temporary.
template <class... Values> constexpr void refuse_temporaries() {
  static_assert(((!is_array<Values> || is_buffer<Values> || lasts<Values>) && ...),
                "a temporary array would be gone before the work is done");
}

template <class Value> berth_arg to_arg(const Value &value) {
  static_assert(!std::is_pointer_v<Value>, "a pointer needs its count: write berth::Span(pointer, count)");
  static_assert(std::is_pointer_v<Value> || is_raw<Value> || passed_type<Value> != 0,
                "an argument is an integer, a Half, a float, a double, or an array or a Buffer of those");
  if constexpr (is_raw<Value>) return value;
  else if constexpr (is_buffer<Value>) return berth_buffer_arg(value.get());
  else if constexpr (is_array<Value>) return berth_array(std::data(value), count(value), passed_type<Value>);
  else return berth_scalar(type_of<Value>, &value);
}

// An integer becomes any number that holds its value, and a float becomes a double. Nothing else converts.
template <class From, class To>
constexpr bool converts = (std::is_integral_v<From> && std::is_arithmetic_v<To>) ||
                          (std::is_same_v<From, float> && std::is_same_v<To, double>);

template <class T> bool is_negative([[maybe_unused]] T value) {
  if constexpr (std::is_signed_v<T>) return value < 0;
  else return false;
}

template <class To, class From> bool holds(From value) {
  const auto converted = static_cast<To>(value); // NOLINT(bugprone-signed-char-misuse): an i8 is a number.
  if constexpr (std::is_floating_point_v<From>) return true;
  // Rounding may reach the power of two just past the integer's range, from which there is no way back.
  else if constexpr (std::is_floating_point_v<To>)
    return converted < 2 * static_cast<To>((std::numeric_limits<From>::max() >> 1) + 1) &&
           static_cast<From>(converted) == value;
  else return static_cast<From>(converted) == value && is_negative(converted) == is_negative(value);
}

// False if the value would change. Types that do not convert are left for the library to refuse.
template <class To, class From> bool convert_to(From value, berth_arg &arg) {
  if constexpr (converts<From, To>) {
    if (!holds<To>(value)) return false;
    const berth_arg converted = to_arg(static_cast<To>(value));
    arg.type = converted.type;
    arg.value = converted.value;
  }
  return true;
}

// The same, for a type that is known only when the program runs.
template <class From> bool convert(From value, berth_type to, berth_arg &arg) {
  switch (to) {
  case BERTH_I8: return convert_to<int8_t>(value, arg);
  case BERTH_I16: return convert_to<int16_t>(value, arg);
  case BERTH_I32: return convert_to<int32_t>(value, arg);
  case BERTH_I64: return convert_to<int64_t>(value, arg);
  case BERTH_U8: return convert_to<uint8_t>(value, arg);
  case BERTH_U16: return convert_to<uint16_t>(value, arg);
  case BERTH_U32: return convert_to<uint32_t>(value, arg);
  case BERTH_U64: return convert_to<uint64_t>(value, arg);
  case BERTH_F32: return convert_to<float>(value, arg);
  case BERTH_F64: return convert_to<double>(value, arg);
  default: return true;
  }
}

} // namespace internal
} // namespace v1
} // namespace berth
