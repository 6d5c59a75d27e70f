// Types a kernel's tree and turns it into statements. Its parts are in statement.cpp, expression.cpp and builtin.cpp.
#pragma once

#include "language/builder.h"

namespace berth::compile {

class Lowering {
public:
  // Knows the program's constants.
  Lowering(const Program &program, Kernel &kernel);

  void lower_kernel(const KernelSource &source);
  std::optional<Value> constant_named(std::string_view name);
  int64_t whole_number(const Node &node, int64_t least, int64_t most, const char *what);

private:
  // What a name stands for: a variable, or else a value that does not change.
  struct Binding {
    Variable *variable = nullptr;
    Value value = {};
    bool is_read_only = false;
    int block_label = 0; // Of the block in which it was declared.
  };
  // A variable or an element of one.
  struct Place {
    const Binding &binding;
    Value index;
  };
  // Where a jump goes. A label of 0 means that it cannot.
  struct Jumps {
    int on_break = 0, on_continue = 0, on_return = 0;
    Variable *result = nullptr;
  };
  using Scope = std::map<std::string_view, Binding>;

  // statement.cpp
  void statement(const Node &node);
  Statements scoped(const std::function<void()> &build);
  void labelled(int &label, const std::function<void()> &build);
  Statements in_block(bool has_item, const std::function<void()> &build);
  void for_each_item(const std::function<void()> &build);
  void bind(const Token &name, Binding binding);
  void declaration(const Node &node);
  void initialise_array(const Node &node, const Variable &array);
  void assignment(const Node &node);
  void assign_per_item(Variable &variable, const Node &value);
  void branch(const Node &node);
  void loop(const Node &node);
  void unrolled_loop(const Node &node);
  void jump(const Node &node);
  void each_item(const Node &node);
  void each(const Node &node);

  // expression.cpp
  Value expression(const Node &node, Type hint = no_type);
  Value expression_as(const Node &node, Type type);
  const Binding *find(std::string_view name) const;
  Place place(const Node &node);
  Value read(const Place &place);
  Variable &writable(const Place &place) const;
  Value binary(const Node &node, Type hint);
  Value choose(const Value &condition, const std::function<Value()> &then, const std::function<Value()> &otherwise,
               Type hint);
  static void check_count(const Node &call, size_t count);
  Value call(const Node &node, Type hint, bool is_used = true);
  Value inline_call(const Function &function, const Node &node);

  // builtin.cpp
  Value position(const Token &name, const Token *axis);
  std::vector<Value> arguments(const Node &call, size_t count, Type hint);
  std::optional<Value> numeric(const Node &call, Type hint);
  Value count_bits(const Token &name, const Value &value);
  Value atomic(const Node &call, bool is_used);
  Value reduction(const Node &call);
  std::optional<Value> exchange(const Node &call);
  Variable &collect(const Node &value, Type hint);

  const Program &program_;
  Kernel &kernel_;
  Builder build_;
  std::deque<Scope> scopes_{1}; // The first has the program's constants.
  size_t first_visible_ = 1;    // A function does not see its caller's names.
  std::vector<const Function *> calls_;
  Jumps jumps_;
  int labels_ = 0;
  bool has_item_ = false;
};

} // namespace berth::compile
