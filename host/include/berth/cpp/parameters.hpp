// A kernel's parameters, as far as C++ must know them: to convert scalars, and to keep const arrays from being written.
#pragma once

#include <berth/cpp/argument.hpp>

#include <algorithm>
#include <array>
#include <tuple>

namespace berth {
inline namespace v1 {
namespace internal {

inline std::string parameter_name(const berth_kernel *kernel, size_t position) {
  return std::string(berth_describe_kernel(kernel)->name) + ": argument " + std::to_string(position + 1) + " (" +
         berth_parameter_at(kernel, position)->name + ")";
}

// Why this argument, as it was given, could not be passed.
[[gnu::cold, gnu::noinline]] inline Result<> refusal(const berth_kernel *kernel, size_t position, berth_arg arg) {
  const berth_parameter_info *const parameter = berth_parameter_at(kernel, position);
  if (parameter == nullptr) return Result<>(BERTH_ERROR_ARGUMENT);
  if (arg.kind != BERTH_ARG_SCALAR)
    return Failure(BERTH_ERROR_ARGUMENT, parameter_name(kernel, position) + " is const, but the kernel writes it");
  const unsigned spare = 64 - 8 * berth_type_size(arg.type);
  const std::string value = arg.type <= BERTH_I64
                                ? std::to_string(static_cast<int64_t>(arg.value.bits << spare) >> spare)
                                : std::to_string(arg.value.bits);
  return Failure(BERTH_ERROR_ARGUMENT, parameter_name(kernel, position) + " is " + value + ", which " +
                                           parameter->type_name + " cannot hold");
}

// Those that the program has declared: T for a scalar, const T * for an array that is only read, T * for any other.
template <class... Declared> class Parameters {
public:
  Result<> read(const berth_kernel *kernel) const {
    const berth_kernel_info *const info = berth_describe_kernel(kernel);
    size_t position = 0;
    if (info->parameter_count == sizeof...(Declared) &&
        (is_declared_as<Declared>(*berth_parameter_at(kernel, position++)) && ...))
      return {};
    return Failure(BERTH_ERROR_INCOMPATIBLE, (position == 0 ? std::string(info->name) + ": the number of parameters"
                                                            : parameter_name(kernel, position - 1)) +
                                                 " is not as the program declares it; the signature is " +
                                                 info->signature);
  }

  template <size_t Count> static constexpr void check_count() {
    static_assert(Count == sizeof...(Declared), "the kernel takes another number of arguments");
  }

  // Makes `arg` fit its parameter. False if that would change its value.
  template <size_t Position, bool Writes, class Value> bool fit(Value &value, berth_arg &arg) const {
    using Wanted = std::tuple_element_t<Position, std::tuple<Declared...>>;
    using Element = std::remove_pointer_t<Wanted>;
    if constexpr (!is_raw<Value> && std::is_pointer_v<Wanted>) {
      static_assert(is_array<Value> && passed_type<Value> == type_of<Element>, "an array of another type is wanted");
      static_assert(!Writes || std::is_const_v<Element> || !is_const_array<Value>, "a const array cannot be written");
    } else if constexpr (!is_raw<Value> && type_of<Value> != type_of<Wanted>) {
      static_assert(converts<PassedAs<Value>, Wanted>, "a scalar of another type is wanted; a cast may round it");
      return convert_to<Wanted>(value, arg);
    }
    return true;
  }

private:
  template <class Wanted> static bool is_declared_as(const berth_parameter_info &parameter) {
    using Element = std::remove_pointer_t<Wanted>;
    const bool is_written = std::is_pointer_v<Wanted> && !std::is_const_v<Element>;
    return parameter.type == type_of<Element> && (parameter.role != BERTH_SCALAR) == std::is_pointer_v<Wanted> &&
           ((parameter.role & BERTH_OUT) != 0) == is_written;
  }
};

// With none declared, those that the kernel reports.
template <> class Parameters<> {
public:
  Result<> read(const berth_kernel *kernel) {
    for (size_t i = 0; i < most; ++i) {
      const berth_parameter_info *const parameter = berth_parameter_at(kernel, i);
      if (parameter == nullptr) break;
      Known &known = known_[i];
      known.is_written = (parameter->role & BERTH_OUT) != 0;
      if (parameter->role != BERTH_SCALAR) continue;
      known.scalar = static_cast<uint8_t>(parameter->type);
      if (known.scalar <= BERTH_U64) known.holds_below = 1U << (8 * std::min(berth_type_size(known.scalar), 4U) - 1);
    }
    return {};
  }

  template <size_t Count> static constexpr void check_count() {
    static_assert(Count <= most, "no kernel takes so many arguments");
  }

  // The same, and false for a const array that would be written.
  template <size_t Position, bool Writes, class Value> bool fit(Value &value, berth_arg &arg) const {
    const Known &known = known_[Position];
    if constexpr (std::is_integral_v<Value>) {
      if (!is_negative(value) && arg.value.bits < known.holds_below) {
        arg.type = known.scalar;
        return true;
      }
    }
    if constexpr (is_array<Value>) return !Writes || !is_const_array<Value> || !known.is_written;
    else return is_raw<Value> || known.scalar == type_of<Value> || convert(value, known.scalar, arg);
  }

private:
  struct Known {
    uint32_t holds_below; // An integer from 0 up to this has the same bits in the parameter's type.
    uint8_t scalar;       // Its type, or 0 if it is an array.
    bool is_written;
  };

  static constexpr size_t most = 32;
  std::array<Known, most> known_{};
};

} // namespace internal
} // namespace v1
} // namespace berth
