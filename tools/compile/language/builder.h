// Builds statements from typed values. The one meaning of each operator and conversion is defined here.
#pragma once

#include "language/constant.h"

#include <functional>

namespace berth::compile {

class Builder {
public:
  explicit Builder(Kernel &kernel) : kernel_(kernel), output_(&kernel.body) {}

  Variable &make_variable(std::string_view name, Type type, Variable::Space space = Variable::plain,
                          int64_t length = 0);
  Statement &emit(Statement::Kind kind, const Variable *target = nullptr, std::vector<Value> operands = {});
  // What `build` emits.
  Statements capture(const std::function<void()> &build);
  void append(Statements statements);
  Value compute(Type type, std::string op, std::vector<Value> operands);
  void require(const Value &condition, const std::string &text);
  void store(const Variable &memory, const Value &index, Value value);

  // A conversion that loses nothing, or an error.
  Value coerce(const Value &value, Type to);
  // Any conversion.
  Value convert(const Value &value, Type to);
  // Gives a literal the type `hint` if it can have it, or else its default.
  Value settle(const Value &value, Type hint);
  // The type in which an operator works on the two.
  Type common_type(const Value &left, const Value &right, Type hint) const;

  Value unary(std::string_view op, const Value &operand);
  Value binary(std::string_view op, Value left, Value right, Type hint = no_type);
  Value select(const Value &condition, const Value &then, const Value &otherwise);

  Token where;         // What is being lowered, for errors and for #line.
  int block_label = 0; // Of the block that is being lowered; 0 in the group's own code.

private:
  Value arithmetic(std::string_view op, const Value &left, const Value &right);
  Value divide(std::string_view op, const Value &left, const Value &right);
  Value shift(std::string_view op, const Value &left, const Value &right, Type hint);
  Value saturate(const Value &real, Type to);
  Value narrow(const Value &value, Type to);

  Kernel &kernel_;
  Statements *output_;
  size_t emitted_ = 0;
};

} // namespace berth::compile
