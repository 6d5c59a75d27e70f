#include "print/printer.h"

#include "language/constant.h"
#include "signature/words.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace berth::compile {

std::string c_type(Type type) {
  if (type == BERTH_F32 || type == BERTH_F64) return type == BERTH_F32 ? "float" : "double";
  return concat(is_signed(type) ? "int" : "uint", 8 * berth_type_size(type), "_t");
}

std::string c_type(const Parameter &parameter) {
  const std::string element = c_type(parameter.type);
  return parameter.is_array() ? concat(parameter.is_written() ? "" : "const ", element, " *") : element;
}

std::string c_string(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= ' ' && byte <= '~' && c != '"' && c != '\\' && c != '?') literal += c;
    else literal += concat("\\", byte >> 6, byte >> 3 & 7, byte & 7);
  }
  return literal + '"';
}

const char *Printer::type_definitions() {
  return "typedef int i32;\ntypedef unsigned u32;\ntypedef long i64;\ntypedef unsigned long u64;\ntypedef float f32;\n";
}

void Printer::write(const Text &text) {
  text_ += concat(Text(text.starts_with('#') ? 0 : std::min<size_t>(depth_, 40), ' '), text, "\n");
}

// A file's name is cut down to what all four preprocessors read alike.
void Printer::mark_line(const Token &token) {
  if (token.file == nullptr) return;
  Text name = token.file->name;
  std::ranges::replace_if(name, [](char c) { return c < ' ' || c > '~' || c == '"' || c == '\\' || c == '?'; }, '_');
  line("#line ", token.line, token.file != marked_.file ? concat(" \"", name, "\"") : "");
  marked_ = token;
}

void Printer::braces(const Text &head, const std::function<void()> &body) {
  line(head, head.empty() ? "{" : " {");
  ++depth_;
  body();
  --depth_;
  line("}");
}

Printer::Text Printer::literal(const Value &value) const {
  const Type of = held_as(value.type);
  if (of == boolean) return value.integer != 0 ? "true" : "false";
  if (is_integer(of)) {
    const char *const suffix = of == BERTH_I32 ? "" : of == BERTH_U32 ? "u" : of == BERTH_I64 ? "l" : "ul";
    if (value.integer >= 0) return concat(static_cast<uint64_t>(value.integer), suffix);
    return concat("(-", static_cast<uint64_t>(-value.integer - 1), suffix, " - 1", suffix,
                  ")"); // The lowest has no literal.
  }
  const auto single = static_cast<float>(value.real);
  if (value.real != 0 && !(of == BERTH_F32 ? std::isnormal(single) : std::isnormal(value.real))) {
    const Wide bits = of == BERTH_F32 ? std::bit_cast<uint32_t>(single) : std::bit_cast<uint64_t>(value.real);
    return bitcast(of, bits_type(of), literal(constant(bits_type(of), bits)));
  }
  std::array<char, 32> digits{}; // The fewest that read back as the same value.
  if (of == BERTH_F32) std::to_chars(digits.data(), &digits.back(), single, std::chars_format::scientific);
  else std::to_chars(digits.data(), &digits.back(), value.real, std::chars_format::scientific);
  return concat("(", digits.data(), of == BERTH_F32 ? "f)" : ")");
}

Printer::Text Printer::value(const Value &value) const {
  if (value.is_constant()) return literal(value);
  return value.variable->space == Variable::per_item ? value.variable->name + "[slot]" : value.variable->name;
}

Printer::Text Printer::zero(Type of) const { return literal(constant(of, 0)); }

Printer::Text Printer::element(const Statement &statement, const Text &index) const {
  const Variable &memory = *statement.memory;
  if (memory.space != Variable::per_item) return concat(memory.name, "[", index, "]");
  return concat(memory.name, "[slot * ", memory.length, " + ", cast(BERTH_I32, index), "]");
}

Printer::Text Printer::combine(std::string_view op, Type of, const Text &a, const Text &b) const {
  if (op == "min" || op == "max") return concat("(", b, op == "min" ? " < " : " > ", a, " ? ", b, " : ", a, ")");
  if (op == "exchange") return b;
  const std::string_view symbol = op == "add" || op == "sum" ? "+"
                                  : op == "and"              ? "&"
                                  : op == "or"               ? "|"
                                  : op == "xor"              ? "^"
                                                             : op;
  // Signed overflow is undefined in C, and unsigned overflow wraps.
  if (!is_signed(of) || !std::ranges::contains(std::array{"+", "-", "*", "<<"}, symbol))
    return concat("(", a, " ", symbol, " ", b, ")");
  return cast(of, concat("(", cast(bits_type(of), a), " ", symbol, " ", cast(bits_type(of), b), ")"));
}

Printer::Text Printer::identity(std::string_view op, Type of) const {
  if (op == "sum") return zero(of);
  if (is_float(of)) return literal(real_constant(of, op == "min" ? HUGE_VAL : -HUGE_VAL));
  return literal(constant(of, op == "min" ? highest(of) : lowest(of)));
}

Printer::Text Printer::formula(const Formula &formula, std::optional<size_t> zeroed) const {
  using Op = Formula::Op;
  std::vector<Text> stack;
  for (const Formula::Step &step : formula.steps) {
    if (step.op == Op::constant) {
      stack.push_back(literal(constant(BERTH_I64, step.operand)));
    } else if (step.op == Op::parameter) {
      const auto position = static_cast<size_t>(step.operand);
      stack.push_back(position == zeroed ? zero(BERTH_I64) : cast(BERTH_I64, kernel_.parameters[position]->name));
    } else {
      const Text b = stack.back();
      stack.pop_back();
      const Text a = stack.back();
      stack.back() =
          step.op == Op::remainder
              ? concat("(", a, " - ", a, " / ", b, " * ", b, ")")
              : concat("(", a, " ", "+-*/"[static_cast<int>(step.op) - static_cast<int>(Op::add)], " ", b, ")");
    }
  }
  return stack.back();
}

Printer::Text Printer::computation(const Statement &statement) const {
  const Text &op = statement.op;
  const Type result = statement.target->type, of = statement.operands[0].type;
  std::vector<Text> operands;
  operands.reserve(statement.operands.size());
  for (const Value &each : statement.operands) operands.push_back(value(each));
  if (op == "convert") return cast(result, operands[0]);
  if (op == "bitcast") return bitcast(result, of, operands[0]);
  if (op == "negate") return "-" + operands[0];
  if (op == "select") return concat(operands[0], " ? ", operands[1], " : ", operands[2]);
  if (op[0] >= 'a' && op[0] <= 'z') return function(op, held_as(of), join(operands, ", "));
  return combine(op, held_as(of), operands[0], operands[1]);
}

void Printer::declare(const Statement &statement) {
  const Variable &variable = *statement.target;
  if (variable.space != Variable::plain) return group_statement(statement);
  if (variable.length == 0)
    return line(declared(variable.type), " ", variable.name, " = ",
                statement.operands.empty() ? zero(variable.type) : operand(statement, 0), ";");
  line(declared(variable.type), " ", variable.name, "[", variable.length, "];");
  line("for (i32 i = 0; i < ", variable.length, "; ++i) ", variable.name, "[i] = ", zero(variable.type), ";");
}

bool Printer::leaves(const Statements &body, int label) const {
  return any_statement(body, [&](const Statement &inner) {
    return inner.label == label &&
           (inner.kind == Statement::leave || (inner.kind == Statement::fail && failure_leaves()));
  });
}

// GLSL has no goto. To leave several loops at once, a flag is set, and tested after each.
void Printer::leave(int label) {
  for (auto inner = open_.rbegin(); inner->label != label; ++inner) inner->passing.insert(label);
  if (open_.back().label != label) line("left_", label, " = true;");
  line("break;");
}

void Printer::breakable(const Statement &statement) {
  const int label = statement.label;
  const bool is_loop = statement.kind == Statement::loop;
  if (!is_loop && !leaves(statement.body, label)) return print(statement.body);
  const bool needs_flag = any_statement(statement.body, [&](const Statement &inner) {
    return (inner.kind == Statement::loop || (inner.kind == Statement::scope && leaves(inner.body, inner.label))) &&
           leaves(inner.body, label);
  });
  if (needs_flag) line("bool left_", label, " = false;");
  open_.push_back({label, is_loop});
  braces(is_loop ? "for (;;)" : "do", [&] { print(statement.body); });
  if (!is_loop) line("while (false);");
  const std::set<int> passing = std::move(open_.back().passing);
  open_.pop_back();
  for (const int outer : passing) line("if (left_", outer, ") break;");
}

void Printer::print(const Statements &statements) {
  for (const Statement &statement : statements) print_one(statement);
}

void Printer::print_one(const Statement &statement) {
  if (statement.token.line != marked_.line || statement.token.file != marked_.file) mark_line(statement.token);
  const Variable *const target = statement.target;
  switch (statement.kind) {
  case Statement::declare: return declare(statement);
  case Statement::compute: return line(declared(target->type), " ", target->name, " = ", computation(statement), ";");
  case Statement::assign: return line(value(value_of(*target)), " = ", operand(statement, 0), ";");
  case Statement::load: return line(type(target->type), " ", target->name, " = ", load(statement), ";");
  case Statement::store: return store(statement);
  case Statement::atomic: return atomic(statement);
  case Statement::branch:
    braces(concat("if (", operand(statement, 0), ")"), [&] { print(statement.body); });
    if (!statement.otherwise.empty()) braces("else", [&] { print(statement.otherwise); });
    return;
  case Statement::scope:
  case Statement::loop: return breakable(statement);
  case Statement::leave: return leave(statement.label);
  case Statement::fail: return fail(statement);
  default: return group_statement(statement);
  }
}

} // namespace berth::compile
