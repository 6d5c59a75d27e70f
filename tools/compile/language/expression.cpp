#include "language/lowering.h"
#include "signature/words.h"

#include <algorithm>

namespace berth::compile {
namespace {

constexpr size_t max_call_depth = 32;

bool always_returns(const Node &node) {
  if (node.kind == Node::jump) return node.token.is("return");
  if (node.kind == Node::branch) return always_returns(node[1]) && always_returns(node[2]);
  return node.kind == Node::block && std::ranges::any_of(node.children, always_returns);
}

bool assigns(const Node &node, std::string_view name) {
  return (node.kind == Node::assignment && node[0].token.is(name)) ||
         std::ranges::any_of(node.children, [&](const Node &child) { return assigns(child, name); });
}

} // namespace

std::optional<Value> Lowering::constant_named(std::string_view name) {
  const Binding *const binding = find(name);
  return binding != nullptr && binding->variable == nullptr ? std::optional(binding->value) : std::nullopt;
}

int64_t Lowering::whole_number(const Node &node, int64_t least, int64_t most, const char *what) {
  const Value value = expression(node);
  if (!value.is_constant() || !is_integer(value.type) || value.integer < least || value.integer > most)
    node.token.fail(concat(what, " must be a constant whole number from ", least, " to ", most));
  return static_cast<int64_t>(value.integer);
}

// `hint` is the type that a literal takes if nothing nearer decides.
Value Lowering::expression(const Node &node, Type hint) {
  build_.where = node.token;
  switch (node.kind) {
  case Node::number: return read_literal(node.token);
  case Node::name: return find(node.token.text) != nullptr ? read(place(node)) : position(node.token, nullptr);
  case Node::member: return position(node[0].token, &node.token);
  case Node::index: return read(place(node));
  case Node::binary: return binary(node, hint);
  case Node::call: return call(node, hint);
  case Node::conditional:
    return choose(
        expression_as(node[0], boolean), [&] { return expression(node[1], hint); },
        [&] { return expression(node[2], hint); }, hint);
  default: break;
  }
  const Value operand = expression(node[0], node.kind == Node::cast ? node.type : hint);
  build_.where = node.token;
  return node.kind == Node::cast ? build_.convert(operand, node.type) : build_.unary(node.token.text, operand);
}

Value Lowering::expression_as(const Node &node, Type type) {
  const Value value = expression(node, type);
  build_.where = node.token;
  return build_.coerce(value, type);
}

const Lowering::Binding *Lowering::find(std::string_view name) const {
  for (size_t depth = scopes_.size(); depth-- > 0;) {
    const auto found = scopes_[depth].find(name);
    if (found != scopes_[depth].end() && (depth >= first_visible_ || depth == 0)) return &found->second;
  }
  return nullptr;
}

Lowering::Place Lowering::place(const Node &node) {
  const Token &name = node.token;
  if (node.kind != Node::name && node.kind != Node::index)
    name.fail("this must be a variable or an element of an array");
  const Binding *const binding = find(name.text);
  if (binding == nullptr) name.fail(concat("there is no variable named ", name.text));
  const Variable *const variable = binding->variable;
  const bool is_array = variable != nullptr && variable->is_array();
  if (is_array != (node.kind == Node::index))
    name.fail(concat(name.text, is_array ? " is an array, and needs an index" : " is not an array"));
  if (variable != nullptr && variable->space == Variable::per_item && !has_item_)
    name.fail(concat(name.text, " has a value for each item, so it can be used only in each_item or a group function"));
  build_.where = name;
  if (!is_array) return {*binding, constant(BERTH_I32, 0)};

  Value index = build_.settle(expression(node[0]), no_type);
  if (!is_integer(index.type)) node[0].token.fail(concat("an index must be an integer, not ", name_of(index.type)));
  if (index.is_constant() && (index.integer < 0 || (variable->length != 0 && index.integer >= variable->length)))
    node[0].token.fail(concat("the index ", static_cast<int64_t>(index.integer), " is outside ", name.text));
  build_.where = name;
  return {*binding, index};
}

Value Lowering::read(const Place &place) {
  Variable *const variable = place.binding.variable;
  if (variable == nullptr) return place.binding.value;
  if (!variable->is_memory()) return value_of(*variable);
  if (variable->space == Variable::global && build_.block_label == 0 && kernel_.role_of(*variable) != BERTH_IN)
    build_.where.fail(
        concat("other groups may be writing ", variable->source_name, ", so it can be read only inside a block"));
  variable->is_only_added_to = false;
  const Variable &result = build_.make_variable("", variable->type);
  build_.emit(Statement::load, &result, {place.index}).memory = variable;
  return value_of(result);
}

Variable &Lowering::writable(const Place &place) const {
  const Token &name = build_.where;
  Variable *const variable = place.binding.variable;
  if (variable == nullptr || place.binding.is_read_only) name.fail(concat(name.text, " is read-only"));
  if (variable->space != Variable::plain && build_.block_label == 0)
    name.fail(concat(name.text, " can be written only inside each_item, each or once"));
  if (variable->space == Variable::plain && place.binding.block_label != build_.block_label)
    name.fail(concat(
        name.text,
        " belongs to the whole group, so a block cannot change it; declare it per_item or shared, or in the block"));
  return *variable;
}

Value Lowering::binary(const Node &node, Type hint) {
  const Token &op = node.token;
  if (op.is("&&") || op.is("||")) {
    const std::function<Value()> rest = [&] { return expression_as(node[1], boolean); };
    const std::function<Value()> known = [&] { return constant(boolean, op.is("||") ? 1 : 0); };
    return choose(expression_as(node[0], boolean), op.is("&&") ? rest : known, op.is("&&") ? known : rest, boolean);
  }
  const Value left = expression(node[0], hint);
  const Value right = expression(node[1], left.is_untyped ? hint : left.type);
  build_.where = op;
  return build_.binary(op.text, left, right, hint);
}

// Evaluates only the side that the condition picks.
Value Lowering::choose(const Value &condition, const std::function<Value()> &then,
                       const std::function<Value()> &otherwise, Type hint) {
  // As with `if`, the side that a constant rules out is not lowered.
  if (condition.is_constant()) return condition.integer != 0 ? then() : otherwise();
  const Token where = build_.where;
  std::array<Value, 2> values;
  std::array<Statements, 2> sides{build_.capture([&] { values[0] = then(); }),
                                  build_.capture([&] { values[1] = otherwise(); })};
  build_.where = where;
  // No arithmetic is done here, so narrow integers stay narrow.
  Type type = !values[0].is_untyped   ? values[0].type
              : !values[1].is_untyped ? values[1].type
              : is_integer(hint)      ? hint
                                      : no_type;
  const auto has_it = [&](const Value &value) { return value.is_untyped ? can_take(value, type) : value.type == type; };
  if (!std::ranges::all_of(values, has_it)) type = build_.common_type(values[0], values[1], hint);
  if (sides[0].empty() && sides[1].empty()) {
    const Value first = build_.coerce(values[0], type);
    return build_.select(condition, first, build_.coerce(values[1], type));
  }
  Variable &result = build_.make_variable("", type);
  result.is_reassigned = true;
  build_.emit(Statement::declare, &result).op = "unset";
  for (size_t side = 0; side < 2; ++side)
    sides[side] = build_.capture([&] {
      build_.append(std::move(sides[side]));
      build_.emit(Statement::assign, &result, {build_.coerce(values[side], type)});
    });
  Statement &made = build_.emit(Statement::branch, nullptr, {condition});
  made.body = std::move(sides[0]);
  made.otherwise = std::move(sides[1]);
  return value_of(result);
}

void Lowering::check_count(const Node &call, size_t count) {
  if (call.children.size() != count)
    call.token.fail(concat(call.token.text, " takes ", count, count == 1 ? " argument, not " : " arguments, not ",
                           call.children.size()));
}

Value Lowering::call(const Node &node, Type hint, bool is_used) {
  const Token &name = node.token;
  if (const auto found = program_.functions.find(name.text); found != program_.functions.end())
    return inline_call(found->second, node);
  if (name.text.starts_with("atomic_")) return atomic(node, is_used);
  if (name.is("group_scan") || name.is("shuffle"))
    name.fail(concat(name.text,
                     " must be the whole right-hand side of an assignment to a per_item variable, outside any block"));
  if (name.is("group_sum") || name.is("group_min") || name.is("group_max")) return reduction(node);
  if (const std::optional<Value> value = numeric(node, hint)) return *value;
  const bool is_c_name = name.text.ends_with('f') || name.text.starts_with("fm") || name.is("fabs");
  name.fail(
      concat("there is no function named ", name.text, is_c_name ? "; sqrt, abs, min and the rest take any type" : ""));
}

Value Lowering::inline_call(const Function &function, const Node &node) {
  const Token &name = node.token;
  if (std::ranges::contains(calls_, &function))
    name.fail("a function cannot call itself, since a GPU has no stack for that");
  if (calls_.size() == max_call_depth) name.fail(concat("calls are nested more than ", max_call_depth, " deep"));
  check_count(node, function.parameters.size());
  if (function.result != no_type && !always_returns(function.body))
    function.name.fail(concat(name.text, " can end without returning a value"));

  Scope parameters;
  for (size_t i = 0; i < node.children.size(); ++i) {
    const Function::Parameter &parameter = function.parameters[i];
    Binding binding{nullptr, {}, false, build_.block_label};
    if (parameter.role == BERTH_SCALAR) {
      const Value value = expression_as(node[i], parameter.type);
      binding.value = value; // A constant stays one, unless the function changes its parameter.
      if (!value.is_constant() || assigns(function.body, parameter.name.text)) {
        binding.variable = &build_.make_variable(parameter.name.text, parameter.type);
        build_.emit(Statement::declare, binding.variable, {value});
      }
    } else {
      const Binding *const array = node[i].kind == Node::name ? find(node[i].token.text) : nullptr;
      if (array == nullptr || array->variable == nullptr || array->variable->type != parameter.type ||
          !array->variable->is_array())
        node[i].token.fail(concat("this must name an array of ", name_of(parameter.type)));
      if (array->is_read_only && parameter.role != BERTH_IN)
        node[i].token.fail(concat(node[i].token.text, " is read-only"));
      binding = *array;
      binding.is_read_only = parameter.role == BERTH_IN;
    }
    if (!parameters.emplace(parameter.name.text, binding).second)
      parameter.name.fail(concat(parameter.name.text, " is already declared"));
  }

  Variable *const result = function.result != no_type ? &build_.make_variable(name.text, function.result) : nullptr;
  if (result != nullptr) build_.emit(Statement::declare, result).op = "unset";
  const Jumps jumps = std::exchange(jumps_, {0, 0, 0, result});
  const size_t first_visible = std::exchange(first_visible_, scopes_.size());
  scopes_.push_back(std::move(parameters));
  calls_.push_back(&function);
  // A return at the very end needs no jump, and a function without jumps is straight code for the vectoriser.
  labelled(jumps_.on_return, [&] {
    for (const Node &child : function.body.children) {
      const bool is_last =
          &child == &function.body.children.back() && child.kind == Node::jump && child[0] && result != nullptr;
      if (is_last) build_.emit(Statement::assign, result, {expression_as(child[0], result->type)});
      else statement(child);
    }
  });
  calls_.pop_back();
  scopes_.pop_back();
  first_visible_ = first_visible;
  jumps_ = jumps;
  build_.where = name;
  if (result == nullptr) return {};
  result->is_reassigned = true;
  return value_of(*result);
}

} // namespace berth::compile
