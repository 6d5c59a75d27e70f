// The C++ types of scalars and of array elements.
#pragma once

#include <berth/abi/types.h>

#include <cstddef>
#include <type_traits>

namespace berth {
inline namespace v1 {

// An f16, as its bits.
struct Half {
  uint16_t bits;
};

namespace internal {

template <class T> constexpr berth_type arithmetic_type() {
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>)
    return sizeof(T) <= 8 ? (std::is_signed_v<T> ? 0x10 : 0x20) | sizeof(T) : 0;
  else return std::is_same_v<T, float> ? BERTH_F32 : std::is_same_v<T, double> ? BERTH_F64 : 0;
}

} // namespace internal

// 0 if kernels have no such type. Specialise it for a type with the same bytes, such as CUDA's __half.
template <class T> inline constexpr berth_type type_of = internal::arithmetic_type<T>();
template <class T> inline constexpr berth_type type_of<const T> = type_of<T>;
template <> inline constexpr berth_type type_of<Half> = BERTH_F16;
template <> inline constexpr berth_type type_of<std::byte> = BERTH_U8;

} // namespace v1
} // namespace berth
