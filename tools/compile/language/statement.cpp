#include "language/lowering.h"

namespace berth::compile {
namespace {

constexpr int64_t max_array_length = 1 << 16, max_unrolled = 256;

// Gives a variable a value until the end of the scope.
template <class T> class Setting {
public:
  Setting(T &variable, T value) : variable_(variable), before_(std::exchange(variable, value)) {}
  Setting(const Setting &) = delete;
  Setting &operator=(const Setting &) = delete;
  ~Setting() { variable_ = before_; }

private:
  T &variable_;
  T before_;
};

} // namespace

Lowering::Lowering(const Program &program, Kernel &kernel) : program_(program), kernel_(kernel), build_(kernel) {
  for (const Node &node : program.constants) {
    const size_t before = kernel.body.size();
    statement(node);
    // An array's elements are stored at the start of each kernel. Anything more is not constant.
    const auto is_constant = [&](const Statement &made) {
      return node[0] && (made.kind == Statement::declare || made.kind == Statement::store);
    };
    if (!std::all_of(kernel.body.begin() + static_cast<ptrdiff_t>(before), kernel.body.end(), is_constant))
      node.token.fail("outside a function, a constant may use only operators, conversions and other constants");
  }
}

void Lowering::lower_kernel(const KernelSource &source) {
  build_.where = source.name;
  scopes_.emplace_back();
  for (const Parameter &parameter : kernel_.header.signature.parameters) {
    Variable &variable =
        build_.make_variable(parameter.name, parameter.type, parameter.is_array() ? Variable::global : Variable::plain);
    kernel_.parameters.push_back(&variable);
    scopes_.back()[parameter.name] = {&variable, {}, !parameter.is_written()};
  }
  labelled(jumps_.on_return, [&] { statement(source.body); });
}

Statements Lowering::scoped(const std::function<void()> &build) {
  scopes_.emplace_back();
  Statements statements = build_.capture(build);
  scopes_.pop_back();
  return statements;
}

// Emits a scope, and has `label` name it meanwhile.
void Lowering::labelled(int &label, const std::function<void()> &build) {
  const Setting setting(label, ++labels_);
  Statements body = scoped(build);
  Statement &scope = build_.emit(Statement::scope);
  scope.label = label;
  scope.body = std::move(body);
}

Statements Lowering::in_block(bool has_item, const std::function<void()> &build) {
  if (build_.block_label != 0) build_.where.fail("this belongs to the whole group, so it cannot be inside a block");
  const Setting item(has_item_, has_item);
  const Setting jumps(jumps_, Jumps());
  return build_.capture([&] {
    labelled(build_.block_label, [&] {
      jumps_.on_continue = build_.block_label;
      build();
    });
  });
}

void Lowering::for_each_item(const std::function<void()> &build) {
  Statements body = in_block(true, build);
  build_.emit(Statement::items).body = std::move(body);
}

void Lowering::bind(const Token &name, Binding binding) {
  binding.block_label = build_.block_label;
  if (!scopes_.back().emplace(name.text, binding).second) name.fail(concat(name.text, " is already declared"));
}

void Lowering::statement(const Node &node) {
  if (node) build_.where = node.token;
  switch (node.kind) {
  case Node::block: {
    Statements body = scoped([&] {
      for (const Node &child : node.children) statement(child);
    });
    return build_.append(std::move(body)); // Every name is unique, so no braces are needed.
  }
  case Node::sequence:
    for (const Node &child : node.children) statement(child);
    return;
  case Node::declaration: return declaration(node);
  case Node::assignment: return assignment(node);
  case Node::branch: return branch(node);
  case Node::loop: return build_.append(scoped([&] { node.text.empty() ? loop(node) : unrolled_loop(node); }));
  case Node::jump: return jump(node);
  case Node::assertion: {
    const Value condition = expression_as(node[0], boolean);
    build_.where = node.token;
    return build_.require(condition, node.text);
  }
  case Node::evaluation: call(node[0], no_type, false); return;
  case Node::each_item: return each_item(node);
  case Node::each: return each(node);
  default: return;
  }
}

void Lowering::declaration(const Node &node) {
  const bool is_const = node.text == "const";
  const Variable::Space space = node.text == "shared"     ? Variable::shared
                                : node.text == "per_item" ? Variable::per_item
                                                          : Variable::plain;
  if (space != Variable::plain && build_.block_label != 0)
    node.token.fail(concat("a ", node.text, " variable cannot be declared inside a block"));
  if (space == Variable::shared && node[1])
    node.token.fail("shared memory starts at zero; set it in a block, such as once { ... }");
  if (space == Variable::shared && node.type == boolean) node.token.fail("shared memory cannot be bool; use i32");
  if (is_const && !node[1]) node.token.fail("a constant needs a value");
  if (node[1] && (node[1].kind == Node::list) != static_cast<bool>(node[0]))
    node[1].token.fail("a list in braces is the value of an array, and only of one");
  const int64_t length = node[0] ? whole_number(node[0], 1, max_array_length, "an array's length") : 0;

  std::vector<Value> first;
  if (node[1] && length == 0 && space == Variable::plain) first.push_back(expression_as(node[1], node.type));
  if (is_const && length == 0 && first[0].is_constant()) return bind(node.token, {nullptr, first[0]});
  Variable &variable = build_.make_variable(node.token.text, node.type, space, length);
  build_.where = node.token;
  build_.emit(Statement::declare, &variable, first).op =
      node[1] && length == 0 && space == Variable::per_item ? "unset" : "";
  if (node[1] && length != 0) initialise_array(node, variable);
  else if (node[1] && space == Variable::per_item) assign_per_item(variable, node[1]);
  else if (!node[1]) variable.is_reassigned = true; // From its zero.
  bind(node.token, {&variable, {}, is_const});
}

void Lowering::initialise_array(const Node &node, const Variable &array) {
  const std::vector<Node> &values = node[1].children;
  if (std::ssize(values) != array.length)
    node[1].token.fail(concat("the array has ", array.length, " elements, but the list has ", values.size()));
  const auto store = [&] {
    for (size_t i = 0; i < values.size(); ++i)
      build_.store(array, constant(BERTH_I32, i), expression_as(values[i], array.type));
  };
  if (array.space == Variable::per_item) for_each_item(store);
  else store();
}

// In the group's own code, this stands for a block.
void Lowering::assign_per_item(Variable &variable, const Node &value) {
  const std::optional<Value> exchanged = exchange(value);
  for_each_item([&] {
    const Value result = exchanged ? build_.coerce(*exchanged, variable.type) : expression_as(value, variable.type);
    build_.emit(Statement::assign, &variable, {result});
  });
}

void Lowering::assignment(const Node &node) {
  const Binding *const named = node[0].kind == Node::name ? find(node[0].token.text) : nullptr;
  if (named != nullptr && named->variable != nullptr && named->variable->space == Variable::per_item &&
      !named->variable->is_memory() && build_.block_label == 0) {
    named->variable->is_reassigned = true;
    return node.text.empty() ? assign_per_item(*named->variable, node[1]) : for_each_item([&] { assignment(node); });
  }
  // Left to right: the index, the old value of a compound assignment, and then the right-hand side.
  const Place target = place(node[0]);
  Variable &variable = writable(target);
  Value value;
  if (node.text.empty()) {
    value = expression_as(node[1], variable.type);
  } else {
    const Value old = read(target);
    const Value operand = node[1] ? expression(node[1], variable.type) : Value{BERTH_I32, nullptr, 1, 0, true};
    build_.where = node.token;
    value = build_.binary(node.text, old, operand, variable.type);
    value = held_as(variable.type) == value.type ? build_.convert(value, variable.type)
                                                 : build_.coerce(value, variable.type);
  }
  build_.where = node.token;
  variable.is_reassigned = true;
  variable.is_only_added_to = false;
  if (variable.is_memory()) build_.store(variable, target.index, value);
  else build_.emit(Statement::assign, &variable, {value});
}

void Lowering::branch(const Node &node) {
  const Value condition = expression_as(node[0], boolean);
  // The side that a constant rules out is not lowered: in an unrolled loop, it may index past an array.
  if (condition.is_constant()) return build_.append(scoped([&] { statement(node[condition.integer != 0 ? 1 : 2]); }));
  Statements then = scoped([&] { statement(node[1]); });
  Statements otherwise = scoped([&] { statement(node[2]); });
  build_.where = node.token;
  Statement &made = build_.emit(Statement::branch, nullptr, {condition});
  made.body = std::move(then);
  made.otherwise = std::move(otherwise);
}

void Lowering::loop(const Node &node) {
  kernel_.has_item_loop = kernel_.has_item_loop || has_item_;
  statement(node[0]);
  const Setting exit(jumps_.on_break, ++labels_);
  Statements body = scoped([&] {
    if (node[1]) {
      const Value done = build_.unary("!", expression_as(node[1], boolean));
      Statements leave = build_.capture([&] { build_.emit(Statement::leave).label = jumps_.on_break; });
      build_.emit(Statement::branch, nullptr, {done}).body = std::move(leave);
    }
    labelled(jumps_.on_continue, [&] { statement(node[3]); });
    statement(node[2]);
  });
  build_.where = node.token;
  Statement &made = build_.emit(Statement::loop);
  made.label = jumps_.on_break;
  made.body = std::move(body);
}

// The counter is a constant in each copy of the body.
void Lowering::unrolled_loop(const Node &node) {
  const Node &step = node[2];
  const bool is_simple = node[0].kind == Node::sequence && node[0].children.size() == 1 && node[0][0][1] &&
                         !node[0][0][0] && node[1] && step.kind == Node::assignment && step[0].kind == Node::name &&
                         step[0].token.text == node[0][0].token.text;
  if (!is_simple) node.token.fail("an unrolled loop declares one counter, tests it and steps it");
  const auto known = [&](const Value &value) {
    if (!value.is_constant()) node.token.fail("the start, the end and the step of an unrolled loop must be constant");
    return value;
  };
  const Node &counter = node[0][0];
  bind(counter.token, {nullptr, known(expression_as(counter[1], counter.type))});
  Value &count = scopes_.back().at(counter.token.text).value;
  labelled(jumps_.on_break, [&] {
    for (int64_t turns = 0; known(expression_as(node[1], boolean)).integer != 0; ++turns) {
      if (turns == max_unrolled) node.token.fail(concat("an unrolled loop may turn at most ", max_unrolled, " times"));
      labelled(jumps_.on_continue, [&] { statement(node[3]); });
      const Value operand = step[1] ? expression(step[1], counter.type) : constant(counter.type, 1);
      count =
          known(build_.convert(step.text.empty() ? operand : build_.binary(step.text, count, operand), counter.type));
    }
  });
}

void Lowering::jump(const Node &node) {
  const Token &token = node.token;
  const int label = token.is("break") ? jumps_.on_break : token.is("continue") ? jumps_.on_continue : jumps_.on_return;
  if (label == 0 && jumps_.on_continue != 0)
    token.fail(concat(token.text, " cannot leave a block; continue ends it for one item"));
  if (label == 0) token.fail(concat(token.text, " is outside any loop"));
  if (token.is("return") && (jumps_.result != nullptr) != static_cast<bool>(node[0]))
    token.fail(node[0] ? "there is nothing to return a value to" : "this must return a value");
  if (node[0] && jumps_.result != nullptr)
    build_.emit(Statement::assign, jumps_.result, {expression_as(node[0], jumps_.result->type)});
  build_.emit(Statement::leave).label = label;
}

void Lowering::each_item(const Node &node) {
  if (node[0].children.size() > 2 * kernel_.axes())
    node[0].token.fail(concat("the kernel has only ", kernel_.axes(), " axes"));
  std::vector<Value> bounds;
  for (const Node &bound : node[0].children) bounds.push_back(expression_as(bound, BERTH_I64));
  build_.where = node.token;
  Statements body = in_block(true, [&] { statement(node[1]); });
  Statements otherwise = node[2] ? in_block(true, [&] { statement(node[2]); }) : Statements();
  build_.where = node.token;
  Statement &made = build_.emit(Statement::items, nullptr, std::move(bounds));
  made.body = std::move(body);
  made.otherwise = std::move(otherwise);
}

void Lowering::each(const Node &node) {
  const Value count = node[0] ? expression_as(node[0], BERTH_I32) : constant(BERTH_I32, 1);
  Variable &counter = build_.make_variable(node.token.text, BERTH_I32);
  build_.where = node.token;
  Statements body = in_block(false, [&] {
    bind(node.token, {&counter, {}, true});
    statement(node[1]);
  });
  build_.where = node.token;
  build_.emit(Statement::each, &counter, {count}).body = std::move(body);
}

} // namespace berth::compile
