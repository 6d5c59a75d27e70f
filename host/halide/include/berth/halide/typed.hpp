// berth_halide_run for C++17, with the arguments as the pipeline's own function takes them.
#pragma once

#include <berth/halide.h> // NOLINT(misc-header-include-cycle): either may be included first.

#include <type_traits>

namespace berth::halide {

struct Outcome : berth_halide_outcome {
  berth_status status;
  const char *error; // berth_halide_last_error() after a failure, and otherwise "".

  explicit operator bool() const { return status == BERTH_OK; }
};

namespace detail {

template <class T>
constexpr bool is_buffer = std::is_convertible_v<T &, halide_buffer_t *> && !std::is_null_pointer_v<T>;
// Halide::Runtime::Buffer has no conversion when it is const.
template <class T> void *address(const T &given) {
  T &value = const_cast<T &>(given);
  if constexpr (is_buffer<T>) return static_cast<halide_buffer_t *>(value);
  else if constexpr (std::is_same_v<T, const halide_buffer_t *>) return const_cast<halide_buffer_t *>(value);
  else return &value;
}

template <class T> bool suits(const halide_filter_argument_t &wanted) {
  const bool is_scalar = wanted.kind == halide_argument_kind_input_scalar;
  if constexpr (is_buffer<T> || std::is_same_v<T, halide_buffer_t> || std::is_same_v<T, const halide_buffer_t *>)
    return !is_scalar;
  else if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>)
    return is_scalar && wanted.type.code == halide_type_handle;
  else return is_scalar && wanted.type == halide_type_of<T>();
}

} // namespace detail

// Each argument is a Halide::Runtime::Buffer, a halide_buffer_t or a pointer to one, or a scalar of exactly its type.
template <class... Args> [[nodiscard]] Outcome run(berth_halide_pipeline &pipeline, const Args &...args) {
  Outcome outcome{BERTH_HALIDE_OUTCOME_INIT, BERTH_OK, ""};
  void *const addresses[] = {detail::address(args)...};
  const halide_filter_metadata_t *const metadata =
      pipeline.variants[0].call != nullptr ? pipeline.variants[0].metadata() : nullptr;
  if (metadata != nullptr && metadata->num_arguments == sizeof...(args)) {
    const halide_filter_argument_t *wanted = metadata->arguments;
    if (!(detail::suits<Args>(*wanted++) && ...))
      outcome.status =
          BERTH_HALIDE_FAIL_(BERTH_ERROR_ARGUMENT, "%s: %s is given with another type than the pipeline's; cast it",
                             metadata->name, wanted[-1].name);
  }
  if (outcome) outcome.status = berth_halide_run(&pipeline, addresses, sizeof...(args), &outcome);
  if (!outcome) outcome.error = berth_halide_last_error();
  return outcome;
}

} // namespace berth::halide
