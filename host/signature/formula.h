// Integer arithmetic over a kernel's scalar parameters: an extent, a count of items, or a condition.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace berth {

struct Formula {
  enum class Op : uint8_t {
    constant,
    parameter,
    add,
    subtract,
    multiply,
    divide,
    remainder,
    less,
    less_equal,
    greater,
    greater_equal,
    equal,
    not_equal
  };
  struct Step {
    Op op;
    int64_t operand; // A constant's value, or a parameter's position.
    bool operator==(const Step &) const = default;
  };
  static constexpr size_t max_steps = 64;

  // How the value depends on one parameter, n.
  enum class Growth { none, proportional, affine, other }; // c, k * n, k * n + c, anything else

  // Empty if a step overflows 64 bits or divides by zero. `values` is indexed by parameter.
  std::optional<int64_t> evaluate(const int64_t *values) const {
    if (steps.size() > 1) return evaluate_steps(values);
    return steps[0].op == Op::parameter ? values[steps[0].operand] : steps[0].operand;
  }
  bool uses(size_t parameter) const;
  Growth growth(size_t parameter) const;

  std::vector<Step> steps; // In postfix order.
  std::string text;

private:
  std::optional<int64_t> evaluate_steps(const int64_t *values) const;
};

} // namespace berth
