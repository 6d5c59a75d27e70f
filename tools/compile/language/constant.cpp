#include "language/constant.h"

#include <berth/kernel/half.hpp>

#include <charconv>
#include <cmath>

namespace berth::compile {
namespace {

__extension__ using UnsignedWide = unsigned __int128;

unsigned bits_of(Type type) { return 8 * berth_type_size(type); }

Value untyped_integer(const Token &where, Wide value) {
  if (value < lowest(BERTH_I64) || value > highest(BERTH_U64)) where.fail("this constant does not fit in 64 bits");
  return {BERTH_I32, nullptr, value, 0, true};
}

template <class T> std::optional<bool> compare(std::string_view op, T a, T b) {
  if (op == "<") return a < b;
  if (op == "<=") return a <= b;
  if (op == ">") return a > b;
  if (op == ">=") return a >= b;
  if (op == "==") return a == b;
  if (op == "!=") return a != b;
  return std::nullopt;
}

std::optional<double> fold_real(std::string_view op, double a, double b) {
  if (op == "+") return a + b;
  if (op == "-") return a - b;
  if (op == "*") return a * b;
  if (op == "/") return a / b;
  return std::nullopt;
}

// Exact, except that a product past 127 bits wraps; such a one is out of range anyway.
std::optional<Wide> fold_integer(std::string_view op, Wide a, Wide b) {
  if (op == "+") return a + b;
  if (op == "-") return a - b;
  if (op == "*") return static_cast<Wide>(static_cast<UnsignedWide>(a) * static_cast<UnsignedWide>(b));
  if (op == "/") return a / b;
  if (op == "%") return a % b;
  if (op == "&") return a & b;
  if (op == "|") return a | b;
  if (op == "^") return a ^ b;
  if (op == "<<") return a * (Wide{1} << b);
  if (op == ">>") return a >> b;
  return std::nullopt;
}

} // namespace

Wide lowest(Type integer) { return is_signed(integer) ? -(Wide{1} << (bits_of(integer) - 1)) : 0; }
Wide highest(Type integer) { return lowest(integer) + (Wide{1} << bits_of(integer)) - 1; }

Value constant(Type type, Wide value) {
  if (type == boolean) return {type, nullptr, value != 0 ? 1 : 0};
  if (type == BERTH_F64) return real_constant(type, static_cast<double>(value));
  if (is_float(type)) return real_constant(type, static_cast<float>(value));
  const Wide wrapped = value & ((Wide{1} << bits_of(type)) - 1);
  return {type, nullptr, wrapped > highest(type) ? wrapped - (Wide{1} << bits_of(type)) : wrapped};
}

Value real_constant(Type type, double value) {
  if (type != BERTH_F64) value = static_cast<float>(value);
  if (type == BERTH_F16) value = from_half(to_half(static_cast<float>(value)));
  return {type, nullptr, 0, value};
}

Value read_literal(const Token &token) {
  if (token.kind == Token::name) return constant(boolean, token.is("true") ? 1 : 0);
  std::string_view text = token.text;
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  const bool is_u32 = text.ends_with('u') || text.ends_with('U');
  const bool is_f32 = !is_hex && (text.ends_with('f') || text.ends_with('F'));
  text.remove_prefix(is_hex ? 2 : 0);
  text.remove_suffix(is_u32 || is_f32 ? 1 : 0);
  const auto read = [&](auto &value, auto... base) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
    if (error == std::errc::result_out_of_range) token.fail("this number is out of range");
    if (error != std::errc() || end != text.data() + text.size())
      token.fail("this is not a number; the only suffixes are f and u");
    return value;
  };
  if (float value = 0; is_f32) return real_constant(BERTH_F32, read(value));
  if (double value = 0; !is_hex && !is_u32 && text.find_first_of(".eE") != std::string_view::npos)
    return {BERTH_F32, nullptr, 0, read(value), true};
  if (!is_hex && text.size() > 1 && text[0] == '0')
    token.fail("a number must not start with 0, which in C would make it octal");
  uint64_t value = 0;
  read(value, is_hex ? 16 : 10);
  return is_u32 ? constant(value > UINT32_MAX ? BERTH_U64 : BERTH_U32, value) : untyped_integer(token, value);
}

std::optional<Value> fold(const Token &where, std::string_view op, const Value &left, const Value &right) {
  const bool real = is_float(left.type);
  if (const auto truth = real ? compare(op, left.real, right.real) : compare(op, left.integer, right.integer))
    return constant(boolean, *truth ? 1 : 0);
  if (real) {
    const std::optional<double> result = fold_real(op, left.real, right.real);
    if (!result) return std::nullopt;
    return left.is_untyped ? Value{left.type, nullptr, 0, *result, true} : real_constant(left.type, *result);
  }
  if ((op == "/" || op == "%") && right.integer == 0) where.fail("this divides by zero");
  if ((op == "<<" || op == ">>") && (right.integer < 0 || right.integer > 63))
    where.fail("a literal is shifted by 0 to 63");
  const std::optional<Wide> result = fold_integer(op, left.integer, right.integer);
  if (!result) return std::nullopt;
  return left.is_untyped ? untyped_integer(where, *result) : constant(left.type, *result);
}

std::optional<Value> fold_conversion(const Value &value, Type to) {
  if (!is_float(value.type)) return constant(to, value.integer);
  if (to == boolean) return constant(to, value.real != 0 ? 1 : 0);
  return is_float(to) ? std::optional(real_constant(to, value.real)) : std::nullopt;
}

bool can_take(const Value &literal, Type type) {
  if (is_float(literal.type) || is_float(type)) return is_float(type);
  return is_integer(type) && lowest(type) <= literal.integer && literal.integer <= highest(type);
}

bool widens(Type from, Type to) {
  if (from == to) return true;
  if (from == boolean || to == boolean || from == no_type) return false;
  if (is_float(to)) return bits_of(from) < bits_of(to);
  return is_integer(from) && lowest(to) <= lowest(from) && highest(from) <= highest(to);
}

} // namespace berth::compile
