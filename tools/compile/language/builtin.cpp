// The names and the functions that every kernel has.
#include "language/lowering.h"
#include "signature/words.h"

#include <algorithm>
#include <cmath>

namespace berth::compile {
namespace {

struct MathFunction {
  std::string_view name;
  size_t arguments;
};
constexpr MathFunction math_functions[] = {{"sqrt", 1},  {"rsqrt", 1}, {"exp", 1},  {"exp2", 1},  {"log", 1},
                                           {"log2", 1},  {"sin", 1},   {"cos", 1},  {"tan", 1},   {"asin", 1},
                                           {"acos", 1},  {"atan", 1},  {"tanh", 1}, {"floor", 1}, {"ceil", 1},
                                           {"trunc", 1}, {"rint", 1},  {"pow", 2},  {"atan2", 2}, {"fma", 3}};

} // namespace

// item, local, group and their kin. `axis` is null where the name stands alone.
Value Lowering::position(const Token &name, const Token *axis) {
  if (name.is("infinity") && axis == nullptr) return {BERTH_F32, nullptr, 0, HUGE_VAL, true};
  if (axis != nullptr && find(name.text) != nullptr) name.fail(concat(name.text, " has no .", axis->text));
  if (!std::ranges::contains(std::array{"item", "local", "lane", "group", "group_start", "group_items", "group_size"},
                             name.text))
    name.fail(concat("there is no variable named ", name.text,
                     axis != nullptr ? "; an item's position is item.x, or local.x in its group" : ""));
  if (kernel_.axes() == 0) name.fail(concat(name.text, " can be used only inside a kernel"));
  if (axis == nullptr && kernel_.axes() > 1)
    name.fail(concat("the kernel has ", kernel_.axes(), " axes, so write ", name.text, ".x or ", name.text, ".y"));
  const auto which =
      axis == nullptr ? 0 : static_cast<size_t>(std::ranges::find(axis_names, axis->text) - axis_names.begin());
  if (axis != nullptr && which >= kernel_.axes()) name.fail(concat("the kernel has no axis ", axis->text));
  const auto given = [&](const char *stem, Type type) {
    Variable &variable = build_.make_variable(name.text, type);
    variable.name = concat(stem, "_", axis_names[which]);
    return value_of(variable);
  };
  const Value size = constant(BERTH_I32, kernel_.tile[which]);
  if (name.is("group_size")) return size;
  if (name.is("group_items")) return given("count", BERTH_I32);
  if (name.is("group_start")) return given("start", BERTH_I64);
  if (name.is("group")) return build_.binary("/", given("start", BERTH_I64), size);
  if (!has_item_)
    name.fail(concat(name.text, " differs from item to item, so it can be used only in each_item or a group function"));
  if (name.is("item")) return given("item", BERTH_I64);
  if (name.is("local")) return given("local", BERTH_I32);
  if (kernel_.header.subgroup == 0) name.fail("lane needs a subgroup size; add subgroup (32) after the signature");
  return build_.binary("&", given("local", BERTH_I32), constant(BERTH_I32, kernel_.header.subgroup - 1));
}

// The arguments, all in one type.
std::vector<Value> Lowering::arguments(const Node &call, size_t count, Type hint) {
  check_count(call, count);
  std::vector<Value> values;
  values.reserve(count);
  for (const Node &argument : call.children) values.push_back(expression(argument, hint));
  build_.where = call.token;
  const auto typed = std::ranges::find(values, false, &Value::is_untyped);
  Value widest = typed != values.end() ? *typed : values[0];
  for (const Value &value : values) widest = {build_.common_type(widest, value, hint)};
  if (widest.type == boolean) call.token.fail(concat(call.token.text, " does not apply to bool"));
  for (Value &value : values) value = build_.coerce(value, widest.type);
  return values;
}

std::optional<Value> Lowering::numeric(const Node &call, Type hint) {
  const Token &name = call.token;
  // As with C's fmin and fmax, a NaN loses to a number.
  const auto extreme = [&](const char *op, const Value &a, const Value &b) {
    const Value wins = build_.binary(op, b, a);
    return build_.select(is_float(a.type) ? build_.binary("|", wins, build_.compute(boolean, "isnan", {a})) : wins, b,
                         a);
  };
  if (name.is("min") || name.is("max")) {
    const std::vector<Value> v = arguments(call, 2, hint);
    return extreme(name.is("min") ? "<" : ">", v[0], v[1]);
  }
  if (name.is("clamp")) {
    const std::vector<Value> v = arguments(call, 3, hint);
    return extreme("<", extreme(">", v[0], v[1]), v[2]);
  }
  if (name.is("abs")) {
    const Value v = arguments(call, 1, hint)[0];
    if (is_float(v.type)) return build_.compute(v.type, "fabs", {v});
    const Value negative = build_.binary("<", v, constant(v.type, 0));
    return build_.select(negative, build_.unary("-", v), v);
  }
  if (name.is("popcount") || name.is("clz")) return count_bits(name, arguments(call, 1, no_type)[0]);
  if (const Type to = name.text.starts_with("as_") ? type_named(name.text.substr(3)) : no_type;
      held_as(to) == to && to != no_type) {
    const Value v = arguments(call, 1, is_float(to) ? Type{to == BERTH_F32 ? BERTH_U32 : BERTH_U64} : no_type)[0];
    if (berth_type_size(v.type) != berth_type_size(to))
      name.fail(concat(name.text, " needs a value of the same size, not ", name_of(v.type)));
    return is_float(v.type) == is_float(to) ? build_.convert(v, to) : build_.compute(to, "bitcast", {v});
  }

  const MathFunction *const math = std::ranges::find(math_functions, name.text, &MathFunction::name);
  const bool is_test = name.is("isnan") || name.is("isinf");
  if (math == std::end(math_functions) && !is_test) return std::nullopt;
  std::vector<Value> v = arguments(call, is_test ? 1 : math->arguments, hint);
  const Type type = v[0].type;
  if (!is_float(type))
    name.fail(concat(name.text, " needs a float, not ", name_of(type), "; write 2.0 for 2, or f32(...)"));
  if (is_test) return build_.compute(boolean, std::string(name.text), v);
  return build_.convert(build_.compute(held_as(type), std::string(name.text), v), type);
}

// The targets need only count in 32 bits.
Value Lowering::count_bits(const Token &name, const Value &value) {
  if (!is_integer(value.type)) name.fail(concat(name.text, " needs an integer"));
  const auto count = [&](const Value &word) {
    return build_.compute(BERTH_I32, std::string(name.text), {build_.convert(word, BERTH_U32)});
  };
  const Value low = count(value), word_bits = constant(BERTH_I32, 32);
  if (berth_type_size(value.type) == 4) return low;
  const Value high = count(build_.binary(">>", value, word_bits));
  const Value both = build_.binary("+", high, low);
  return name.is("popcount") ? both : build_.select(build_.binary("==", high, word_bits), both, high);
}

Value Lowering::atomic(const Node &call, bool is_used) {
  const Token &name = call.token;
  const std::string op(name.text.substr(7));
  const bool takes_floats = std::ranges::contains(std::array{"add", "min", "max", "exchange"}, op);
  if (!takes_floats && !std::ranges::contains(std::array{"and", "or", "xor", "compare_exchange"}, op))
    name.fail(concat("there is no function named ", name.text));
  check_count(call, op == "compare_exchange" ? 3 : 2);
  const Place target = place(call[0]);
  Variable &memory = writable(target);
  if (memory.space != Variable::shared && memory.space != Variable::global)
    call[0].token.fail("an atomic works on an array of the signature or on shared memory");
  if (held_as(memory.type) != memory.type || (is_float(memory.type) && !takes_floats))
    name.fail(concat(name.text, " does not apply to ", name_of(memory.type)));
  std::vector<Value> operands{target.index};
  for (size_t i = 1; i < call.children.size(); ++i) operands.push_back(expression_as(call[i], memory.type));
  memory.atomics.insert(op);
  memory.is_only_added_to = memory.is_only_added_to && op == "add" && !is_used;
  const Variable &old = build_.make_variable("", memory.type);
  build_.where = name;
  Statement &made = build_.emit(Statement::atomic, &old, std::move(operands));
  made.op = op;
  made.memory = &memory;
  return value_of(old);
}

Value Lowering::reduction(const Node &call) {
  check_count(call, 1);
  Variable &term = build_.make_variable("", no_type);
  Statements body = in_block(true, [&] {
    const Value value = arguments(call, 1, no_type)[0];
    term.type = held_as(value.type);
    build_.emit(Statement::assign, &term, {build_.convert(value, term.type)});
  });
  term.is_reassigned = true;
  body.insert(body.begin(), {Statement::declare, call.token, &term});
  const Variable &result = build_.make_variable("", term.type);
  Statement &made = build_.emit(Statement::reduce, &result, {value_of(term)});
  made.op = call.token.text.substr(6);
  made.body = std::move(body);
  return value_of(result);
}

// A new per_item variable with each item's `value`, and 0 past the last item.
Variable &Lowering::collect(const Node &value, Type hint) {
  Variable &values = build_.make_variable("", no_type, Variable::per_item);
  values.is_reassigned = true;
  build_.emit(Statement::declare, &values);
  for_each_item([&] {
    const Value settled = build_.settle(expression(value, hint), hint);
    if (settled.type == boolean) value.token.fail("this must be a number, not a bool; write i32(...)");
    values.type = settled.type;
    build_.emit(Statement::assign, &values, {settled});
  });
  return values;
}

// The group functions that give each item a value of its own. Empty if `call` is not one.
std::optional<Value> Lowering::exchange(const Node &call) {
  const Token &name = call.token;
  if (call.kind != Node::call || (!name.is("group_scan") && !name.is("shuffle")) ||
      program_.functions.contains(name.text))
    return std::nullopt;
  if (kernel_.axes() != 1) name.fail(concat(name.text, " needs a kernel with one axis"));
  if (name.is("shuffle") && kernel_.header.subgroup == 0)
    name.fail("shuffle needs a subgroup size; add subgroup (32) after the signature");
  check_count(call, name.is("shuffle") ? 2 : 1);
  Variable &values = collect(call[0], no_type);
  if (name.is("group_scan")) {
    values.type = held_as(values.type);
    build_.emit(Statement::scan, &values);
    return value_of(values);
  }
  const Variable &lanes = collect(call[1], BERTH_I32);
  if (!is_integer(lanes.type)) call[1].token.fail("a lane must be an integer");
  const Variable &result = build_.make_variable("", values.type, Variable::per_item);
  build_.emit(Statement::declare, &result).op = "unset";
  build_.emit(Statement::shuffle, &result, {value_of(values), value_of(lanes)});
  return value_of(result);
}

} // namespace berth::compile
