#include "signature/formula.h"

#include <algorithm>
#include <array>

namespace berth {
namespace {

using Op = Formula::Op;
using Growth = Formula::Growth;

bool apply(Op op, int64_t &left, int64_t right) {
  switch (op) {
  case Op::add: return !__builtin_add_overflow(left, right, &left);
  case Op::subtract: return !__builtin_sub_overflow(left, right, &left);
  case Op::multiply: return !__builtin_mul_overflow(left, right, &left);
  case Op::divide:
  case Op::remainder:
    if (right == 0 || (left == INT64_MIN && right == -1)) return false;
    left = op == Op::divide ? left / right : left % right;
    break;
  case Op::less: left = left < right; break;
  case Op::less_equal: left = left <= right; break;
  case Op::greater: left = left > right; break;
  case Op::greater_equal: left = left >= right; break;
  case Op::equal: left = left == right; break;
  default: left = left != right; break;
  }
  return true;
}

Growth combine(Op op, Growth left, Growth right) {
  if (left == Growth::none && right == Growth::none) return Growth::none;
  if (left == Growth::other || right == Growth::other) return Growth::other;
  if (op == Op::multiply && (left == Growth::none || right == Growth::none)) return std::max(left, right);
  if (op == Op::add || (op == Op::subtract && right == Growth::none)) return left == right ? left : Growth::affine;
  return Growth::other;
}

} // namespace

std::optional<int64_t> Formula::evaluate_steps(const int64_t *values) const {
  std::array<int64_t, max_steps> stack; // Left uninitialised: this is on the path of every call.
  int64_t top = 0;
  size_t depth = 0;
  for (const Step &step : steps) {
    if (step.op == Op::constant || step.op == Op::parameter) {
      stack[depth++] = top;
      top = step.op == Op::constant ? step.operand : values[step.operand];
    } else {
      const int64_t right = top;
      top = stack[--depth];
      if (!apply(step.op, top, right)) return std::nullopt;
    }
  }
  return top;
}

bool Formula::uses(size_t parameter) const {
  return std::ranges::count(steps, Step{Op::parameter, static_cast<int64_t>(parameter)}) != 0;
}

Growth Formula::growth(size_t parameter) const {
  std::vector<Growth> stack;
  for (const Step &step : steps) {
    if (step.op == Op::constant || step.op == Op::parameter) {
      const bool is_it = step == Step{Op::parameter, static_cast<int64_t>(parameter)};
      stack.push_back(is_it ? Growth::proportional : Growth::none);
    } else {
      const Growth right = stack.back();
      stack.pop_back();
      stack.back() = combine(step.op, stack.back(), right);
    }
  }
  return stack.back();
}

} // namespace berth
