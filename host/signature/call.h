// A call's arguments, checked against the signature.
#pragma once

#include "signature/signature.h"

#include <berth/abi/launch.h>
#include <berth/api/arg.h>

#include <array>
#include <span>

namespace berth {

using Items = std::array<int64_t, 3>;

// A launch's arguments: the signature's, three bases and the status word.
inline constexpr size_t max_launch_args = max_parameters + 4;

class Call {
public:
  // Checks the count, the types and the sizes. Throws ERROR_ARGUMENT, naming the argument.
  Call(const Signature &signature, std::span<const berth_arg> given);

  // Checks that the arrays are there, long enough, aligned and apart. Throws likewise.
  void check_arrays(std::span<const berth_arg> given) const;

  bool empty() const { return items[0] == 0 || items[1] == 0 || items[2] == 0; }
  size_t arg_count() const { return signature->parameters.size(); }
  int64_t extent(size_t array) const {
    return static_cast<int64_t>(args[array].size / berth_type_size(args[array].type));
  }

  // The items on the last axis.
  int64_t length() const { return items[signature->axes.size() - 1]; }
  bool can_slice() const;
  // The call that runs `count` of those, starting at `first`.
  Call slice(int64_t first, int64_t count) const;

  const Signature *signature;
  Items items{1, 1, 1};
  // As an in-place device takes them. An array's size is that of its extent. Unused ones are not set.
  std::array<berth_launch_arg, max_launch_args> args;

private:
  void read_arguments(std::span<const berth_arg> given);
  void measure();
  int64_t evaluate_size(const Formula &formula, const Parameter *array) const;
  std::string values_in(const Formula &formula) const;
  int64_t slice_bytes(size_t array, int64_t count) const;

  std::array<int64_t, max_parameters> values_; // Of the integer scalars.
};

} // namespace berth
