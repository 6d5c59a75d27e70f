// A call's arguments, checked against the signature.
#pragma once

#include "signature/signature.h"

#include <berth/abi/launch.h>
#include <berth/api/arg.h>

#include <array>
#include <bit>
#include <span>

namespace berth {

using Items = std::array<int64_t, 3>;

// A launch's arguments: the signature's, three bases and the status word.
inline constexpr size_t max_launch_args = max_parameters + 4;

// What checking a call needs to know of a buffer. A berth_buffer points to one.
struct BufferShape {
  uint64_t bytes() const { return static_cast<uint64_t>(count) * berth_type_size(type); }

  const berth_type type;
  const int64_t count;
};

// Calls `visit` with the position of each bit that is set.
template <class Visit> void each_of(uint32_t positions, Visit &&visit) {
  for (; positions != 0; positions &= positions - 1) visit(static_cast<size_t>(std::countr_zero(positions)));
}

class Call {
public:
  // Checks the count, the types and the sizes. Throws ERROR_ARGUMENT, naming the argument.
  Call(const Signature &signature, std::span<const berth_arg> given);

  // These copy only the arguments that there are.
  Call(const Call &other) { *this = other; }
  Call &operator=(const Call &other);

  // Checks that the arrays are there, long enough, aligned and apart. Throws likewise.
  void check_arrays(std::span<const berth_arg> given) const;

  bool empty() const { return items[0] == 0 || items[1] == 0 || items[2] == 0; }
  size_t arg_count() const { return signature->parameters.size(); }
  int64_t extent(size_t array) const {
    return static_cast<int64_t>(args[array].size >> std::countr_zero(berth_type_size(args[array].type)));
  }
  int64_t item_count() const { return items[0] * items[1] * items[2]; }
  bool is_resident(size_t position) const { return (resident >> position & 1) != 0; }
  bool is_host_array(size_t position) const { return args[position].role != BERTH_SCALAR && !is_resident(position); }
  // The same for calls whose integer scalars are each within a half of one another, and whose buffers are in the same
  // positions. Such calls are taken to cost alike for each item.
  uint64_t shape() const;

  // The items on the last axis.
  int64_t length() const { return items[signature->axes.size() - 1]; }
  bool can_slice() const;
  // The call that runs `count` of those, starting at `first`.
  Call slice(int64_t first, int64_t count) const;
  // How far a sliced array moves on for each of those, in bytes.
  uint64_t stride(size_t array) const { return static_cast<uint64_t>(slice_bytes(array, 1) - slice_bytes(array, 0)); }

  const Signature *signature;
  Items items{1, 1, 1};
  // As an in-place device takes them. An array's size is that of its extent. Unused ones are not set.
  std::array<berth_launch_arg, max_launch_args> args;
  // Bit k is set if argument k is not in the caller's memory. It then has an offset, and its value is a BufferShape or,
  // once that has been placed, the memory on the device.
  uint32_t resident = 0;
  uint64_t largest_buffer = 0, all_buffers = 0; // In bytes. A buffer goes to a device whole.

private:
  void read_arguments(std::span<const berth_arg> given);
  void read_buffer(size_t position, const berth_arg &arg);
  void check_buffer(size_t position) const;
  void check_count(size_t position, int64_t count) const;
  void measure();
  int64_t evaluate_size(const Formula &formula, const Parameter *array) const;
  std::string values_in(const Formula &formula) const;
  int64_t slice_bytes(size_t array, int64_t count) const;

  std::array<int64_t, max_parameters> values_; // Of the integer scalars.
};

} // namespace berth
