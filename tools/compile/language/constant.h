// Arithmetic on constants, with the meaning that it has at run time.
#pragma once

#include "language/ir.h"

namespace berth::compile {

Wide lowest(Type integer);
Wide highest(Type integer);

// `value`, wrapped or rounded to the type.
Value constant(Type type, Wide value);
Value real_constant(Type type, double value);

Value read_literal(const Token &token);

// The operands are constants of one type, or both untyped. Empty if the operator is not one that is folded.
std::optional<Value> fold(const Token &where, std::string_view op, const Value &left, const Value &right);

// Empty for a conversion from a float to an integer.
std::optional<Value> fold_conversion(const Value &value, Type to);

// Whether an untyped value may have the type.
bool can_take(const Value &literal, Type type);
// Whether every value of `from` is one of `to`.
bool widens(Type from, Type to);

} // namespace berth::compile
