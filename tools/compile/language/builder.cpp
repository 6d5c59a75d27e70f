#include "language/builder.h"

#include "signature/words.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace berth::compile {
namespace {

constexpr size_t max_statements = 100000;

bool is_comparison(std::string_view op) {
  return std::ranges::contains(std::array{"<", "<=", ">", ">=", "==", "!="}, op);
}
bool is_bitwise(std::string_view op) { return op == "&" || op == "|" || op == "^"; }

// As in C, arithmetic on narrow integers is done in i32.
Type promoted(Type type) { return is_integer(type) ? held_as(type) : type; }

Type default_type(const Value &literal, Type hint) {
  if (is_float(literal.type) == is_float(hint) && can_take(literal, promoted(hint))) return promoted(hint);
  if (is_float(literal.type)) return BERTH_F32;
  return can_take(literal, BERTH_I32) ? BERTH_I32 : can_take(literal, BERTH_I64) ? BERTH_I64 : BERTH_U64;
}

} // namespace

Variable &Builder::make_variable(std::string_view name, Type type, Variable::Space space, int64_t length) {
  // GLSL reserves names with two underscores in a row.
  const std::string tail = join(split(name.substr(0, 40), "_"), "_");
  return kernel_.variables.emplace_back(Variable{concat("v", kernel_.variables.size(), tail.empty() ? "" : "_", tail),
                                                 std::string(name), type, space, length});
}

Statement &Builder::emit(Statement::Kind kind, const Variable *target, std::vector<Value> operands) {
  if (++emitted_ > max_statements)
    where.fail(concat("the kernel has more than ", max_statements,
                      " operations once its functions and unrolled loops are expanded"));
  return output_->emplace_back(Statement{kind, where, target, {}, std::move(operands)});
}

Statements Builder::capture(const std::function<void()> &build) {
  Statements captured;
  Statements *const outer = std::exchange(output_, &captured);
  build();
  output_ = outer;
  return captured;
}

void Builder::append(Statements statements) { output_->append_range(std::views::as_rvalue(statements)); }

Value Builder::compute(Type type, std::string op, std::vector<Value> operands) {
  const Variable &result = make_variable("", type);
  emit(Statement::compute, &result, std::move(operands)).op = std::move(op);
  return value_of(result);
}

void Builder::require(const Value &condition, const std::string &text) {
  const std::string message = concat(where.place(), ": assertion failed: ", text);
  if (!std::ranges::contains(kernel_.assertions, message)) kernel_.assertions.push_back(message);
  const Value number =
      constant(BERTH_U32, std::ranges::find(kernel_.assertions, message) - kernel_.assertions.begin() + 1);
  Statements failure = capture([&] { emit(Statement::fail, nullptr, {number}).label = block_label; });
  emit(Statement::branch, nullptr, {unary("!", condition)}).body = std::move(failure);
}

void Builder::store(const Variable &memory, const Value &index, Value value) {
  // Storing to a global f16 array rounds, so a value need not be rounded just before.
  if (memory.space == Variable::global && !output_->empty() && output_->back().op == "round_f16" &&
      output_->back().target == value.variable)
    value = output_->back().operands[0];
  emit(Statement::store, nullptr, {index, value}).memory = &memory;
}

Value Builder::coerce(const Value &value, Type to) {
  if (value.type == no_type) where.fail("this has no value");
  if (value.is_untyped ? can_take(value, to) : widens(value.type, to)) return convert(value, to);
  if (to == boolean) where.fail(concat("a condition must be a bool, not ", name_of(value.type), "; compare it with 0"));
  const std::string subject = value.is_untyped ? "this constant" : concat("a value of type ", name_of(value.type));
  where.fail(concat(subject, " does not fit in ", name_of(to), "; write ", name_of(to), "(...) to convert it"));
}

Value Builder::settle(const Value &value, Type hint) {
  if (value.type == no_type) where.fail("this has no value");
  return value.is_untyped ? convert(value, default_type(value, hint)) : value;
}

Value Builder::convert(const Value &value, Type to) {
  const Type from = value.type;
  if (from == no_type) where.fail("this has no value");
  if (const auto folded = value.is_constant() ? fold_conversion(value, to) : std::nullopt) return *folded;
  if (from == to) return value;
  if (to == boolean) return binary("!=", value, constant(from, 0));
  if (from == boolean) return select(value, constant(to, 1), constant(to, 0));
  if (is_float(from) && is_integer(to))
    return saturate(value.is_untyped ? convert(value, BERTH_F64) : convert(value, held_as(from)), to);
  if (to == BERTH_F16) return compute(to, "round_f16", {convert(value, BERTH_F32)});
  if (held_as(to) != to && !widens(from, to)) return narrow(convert(value, BERTH_I32), to);
  // Between signs and widths at once, the source's sign decides what fills the upper bits.
  if (is_signed(from) && to == BERTH_U64 && from != BERTH_I64) return convert(convert(value, BERTH_I64), to);
  return compute(to, "convert", {value});
}

Value Builder::narrow(const Value &value, Type to) {
  const Value sign = constant(BERTH_I32, -lowest(to));
  Value low = binary("&", value, constant(BERTH_I32, highest(to) - lowest(to)));
  if (is_signed(to)) low = binary("-", binary("^", low, sign), sign);
  return compute(to, "convert", {low});
}

// Rounds towards zero, stops at the ends of the range, and makes NaN 0.
Value Builder::saturate(const Value &real, Type to) {
  const Value zero = constant(real.type, 0);
  const Value inside = binary("&", binary(">", real, constant(real.type, lowest(to))),
                              binary("<", real, constant(real.type, highest(to) + 1)));
  const Value safe = select(inside, real, zero);
  const Value exact = safe.is_constant() ? constant(to, static_cast<Wide>(safe.real)) : compute(to, "convert", {safe});
  const Value below = select(binary("<", real, zero), constant(to, lowest(to)), constant(to, 0));
  return select(inside, exact, select(binary(">", real, zero), constant(to, highest(to)), below));
}

Value Builder::select(const Value &condition, const Value &then, const Value &otherwise) {
  if (condition.is_constant()) return condition.integer != 0 ? then : otherwise;
  return compute(then.type, "select", {condition, then, otherwise});
}

Type Builder::common_type(const Value &left, const Value &right, Type hint) const {
  if (left.type == no_type || right.type == no_type) where.fail("an operand has no value");
  const auto type_beside = [&](const Value &value, const Value &other) {
    if (!value.is_untyped) return value.type;
    if (other.is_untyped) return is_float(other.type) ? default_type(other, hint) : default_type(value, hint);
    return can_take(value, promoted(other.type)) ? promoted(other.type) : default_type(value, hint);
  };
  const Type a = type_beside(left, right), b = type_beside(right, left);
  for (const Type type : {promoted(a), promoted(b)})
    if (widens(a, type) && widens(b, type)) return type;
  if (a == boolean || b == boolean)
    where.fail(concat("this mixes bool and ", name_of(a == boolean ? b : a),
                      "; as in C, == and < bind more tightly than & and |, so add brackets, or write i32(...)"));
  where.fail(concat("this mixes ", name_of(a), " and ", name_of(b),
                    ", and neither holds all values of the other; convert one, as in ", name_of(is_float(a) ? a : b),
                    "(...)"));
}

Value Builder::unary(std::string_view op, const Value &operand) {
  if (op == "!") return binary("==", coerce(operand, boolean), constant(boolean, 0));
  if (op == "~" ? !is_integer(operand.type) : !is_integer(operand.type) && !is_float(operand.type))
    where.fail(concat("'", op, "' does not apply to ", name_of(operand.type)));
  if (is_float(operand.type)) {
    if (!operand.is_constant()) return compute(operand.type, "negate", {operand});
    return {operand.type, nullptr, 0, -operand.real, operand.is_untyped};
  }
  Value from = constant(operand.is_untyped ? Type{BERTH_I32} : promoted(operand.type), op == "~" ? -1 : 0);
  from.is_untyped = operand.is_untyped;
  return binary("-", from, operand);
}

Value Builder::binary(std::string_view op, Value left, Value right, Type hint) {
  if (left.is_untyped && right.is_untyped) {
    for (Value *value : {&left, &right})
      if (is_float(left.type) != is_float(right.type) && !is_float(value->type))
        *value = {BERTH_F32, nullptr, 0, static_cast<double>(value->integer), true};
    if (const std::optional<Value> folded = fold(where, op, left, right)) return *folded;
  }
  if (op == "<<" || op == ">>") return shift(op, left, right, hint);
  const Type type = common_type(left, right, hint);
  const bool applies =
      type == boolean ? is_bitwise(op) || op == "==" || op == "!=" : is_integer(type) || (!is_bitwise(op) && op != "%");
  if (!applies) where.fail(concat("'", op, "' does not apply to ", name_of(type)));
  left = convert(left, type);
  return arithmetic(op, left, convert(right, type));
}

// The operands have one type.
Value Builder::arithmetic(std::string_view op, const Value &left, const Value &right) {
  const Type type = left.type;
  if (left.is_constant() && right.is_constant())
    if (const std::optional<Value> folded = fold(where, op, left, right)) return *folded;
  if (is_comparison(op)) return compute(boolean, std::string(op), {left, right});
  if (type == boolean) return compute(type, op == "&" ? "&&" : op == "|" ? "||" : "!=", {left, right});
  if (is_integer(type) && (op == "/" || op == "%")) return divide(op, left, right);
  // f32 has more than twice the digits of f16, so rounding twice gives what f16 hardware would.
  return convert(compute(held_as(type), std::string(op), {left, right}), type);
}

// Rounds towards zero, as C does; the lowest value divided by -1 wraps. GLSL's % differs, so none is used.
Value Builder::divide(std::string_view op, const Value &left, const Value &right) {
  const Type type = left.type;
  if (right.is_constant() && right.integer == 0) where.fail("this divides by zero");
  if (!right.is_constant()) require(binary("!=", right, constant(type, 0)), "the divisor is not zero");
  const Value negates = is_signed(type) ? binary("==", right, constant(type, -1)) : constant(boolean, 0);
  const Value plain = compute(type, "/", {left, select(negates, constant(type, 1), right)});
  const Value quotient =
      negates.is_constant() && negates.integer == 0 ? plain : select(negates, unary("-", left), plain);
  return op == "/" ? quotient : binary("-", left, binary("*", quotient, right));
}

// The count is taken modulo the width, and >> keeps the sign of a signed value.
Value Builder::shift(std::string_view op, const Value &left, const Value &right, Type hint) {
  if (!is_integer(left.type) || !is_integer(right.type)) where.fail(concat("'", op, "' applies to integers only"));
  const Value settled = settle(left, hint);
  const Type type = promoted(settled.type);
  const Value shifted = convert(settled, type);
  return arithmetic(op, shifted, arithmetic("&", convert(right, type), constant(type, 8 * berth_type_size(type) - 1)));
}

} // namespace berth::compile
