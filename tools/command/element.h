// From a berth_type to the C++ type that holds it.
#pragma once

#include <berth/abi/types.h>
#include <berth/kernel/half.hpp>

#include <format>

namespace berth::command {

struct Half {
  Half() = default;
  explicit Half(double value) : bits(to_half(static_cast<float>(value))) {}
  explicit operator double() const { return from_half(bits); }

  uint16_t bits = 0;
};

// Calls `visit` with a zero of that type.
template <class Visit> auto with_type(berth_type type, Visit &&visit) {
  switch (type) {
  case BERTH_I8: return visit(int8_t{});
  case BERTH_I16: return visit(int16_t{});
  case BERTH_I32: return visit(int32_t{});
  case BERTH_I64: return visit(int64_t{});
  case BERTH_U8: return visit(uint8_t{});
  case BERTH_U16: return visit(uint16_t{});
  case BERTH_U32: return visit(uint32_t{});
  case BERTH_U64: return visit(uint64_t{});
  case BERTH_F16: return visit(Half{});
  case BERTH_F64: return visit(double{});
  default: return visit(float{});
  }
}

// An integer in full, and a float with that many digits.
template <class T> std::string spell_element(T value, int digits) {
  if constexpr (std::is_integral_v<T>) return std::to_string(value);
  else return std::format("{:.{}g}", static_cast<double>(value), digits);
}

} // namespace berth::command
