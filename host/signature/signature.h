// A kernel's name and parameters:
//   conv1d(i64 n, i32 width, sliced in f32 x[n + width - 1], in f32 taps[width], sliced out f32 y[n])
//       over (n) where (width >= 1)
#pragma once

#include "signature/formula.h"
#include "signature/types.h"

#include <optional>
#include <string>
#include <vector>

namespace berth {

inline constexpr size_t max_parameters = 32;

struct Parameter {
  std::string name;
  berth_type type = 0;
  berth_role role = BERTH_SCALAR;
  bool sliced = false;
  bool is_size = false; // A scalar that an extent or an axis uses. It must not be negative.
  Formula extent;       // An array's elements.

  bool is_array() const { return role != BERTH_SCALAR; }
  bool is_written() const { return role == BERTH_OUT || role == BERTH_INOUT; }
  std::string declaration() const;
};

struct Signature {
  // Throws ERROR_ARGUMENT, naming the fault.
  static Signature parse(std::string_view source);

  // Whether calls of the two are checked and cut alike, however their formulas are spelt.
  bool same_as(const Signature &other) const;

  std::string name;
  std::vector<Parameter> parameters;
  std::vector<Formula> axes;       // The items on each of one to three axes, fastest first.
  std::vector<Formula> conditions; // What the scalars must satisfy.
  // If there are sliced arrays: the scalar that counts the items on the last axis. Any run of those items is
  // then a call in its own right, with that scalar lowered and the sliced arrays starting further on.
  std::optional<size_t> slice_count;
  std::string text; // In one canonical spelling.
};

} // namespace berth
