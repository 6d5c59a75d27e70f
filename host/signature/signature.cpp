#include "signature/signature.h"

#include "signature/words.h"

#include <berth/sdk/error.hpp>

#include <functional>
#include <ranges>

namespace berth {
namespace {

using Op = Formula::Op;
using Growth = Formula::Growth;

constexpr std::array<std::string_view, 4> role_names{"", "in", "out", "inout"};

struct Operator {
  std::string_view word;
  Op op;
  int precedence;
};
constexpr int comparison = 0, sum = 1, product = 2;
constexpr std::array<Operator, 11> operators{{{"<", Op::less, comparison},
                                              {"<=", Op::less_equal, comparison},
                                              {">", Op::greater, comparison},
                                              {">=", Op::greater_equal, comparison},
                                              {"==", Op::equal, comparison},
                                              {"!=", Op::not_equal, comparison},
                                              {"+", Op::add, sum},
                                              {"-", Op::subtract, sum},
                                              {"*", Op::multiply, product},
                                              {"/", Op::divide, product},
                                              {"%", Op::remainder, product}}};

[[noreturn]] void refuse(const std::string &cause) { throw Error(BERTH_ERROR_ARGUMENT, cause); }

bool is_name(std::string_view word) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; };
  return !word.empty() && is_letter(word[0]) && word.find_first_of("$.") == std::string_view::npos;
}

class Parser {
public:
  explicit Parser(std::string_view source) : words_(source) {}

  Signature parse() {
    signature_.name = name("the kernel's name");
    // An extent may use a scalar that is declared after its array, so extents are read last.
    std::vector<Words> extents;
    list([&] { extents.push_back(parameter()); });
    expect("over");
    list([&] { signature_.axes.push_back(formula(sum)); });
    if (words_.accept("where")) list([&] { signature_.conditions.push_back(formula(comparison)); });
    if (!words_.done()) unexpected("the end of the signature");
    if (signature_.axes.size() > 3) refuse("a kernel runs over one, two or three axes");
    for (const auto &[parameter, extent] : std::views::zip(signature_.parameters, extents)) {
      if (!parameter.is_array()) continue;
      words_ = extent;
      parameter.extent = formula(sum);
      expect("]");
    }
    return std::move(signature_);
  }

private:
  [[noreturn]] void unexpected(std::string_view wanted) const {
    refuse(concat("expected ", wanted, ", but found ", words_.done() ? "the end" : concat("'", words_.peek(), "'")));
  }

  void expect(std::string_view word) {
    if (!words_.accept(word)) unexpected(concat("'", word, "'"));
  }

  std::string name(std::string_view what) {
    if (!is_name(words_.peek())) unexpected(what);
    return std::string(words_.take());
  }

  template <class Element> void list(Element &&element) {
    expect("(");
    do element();
    while (words_.accept(","));
    expect(")");
  }

  const Parameter *find(std::string_view name) const {
    const auto found = std::ranges::find(signature_.parameters, name, &Parameter::name);
    return found == signature_.parameters.end() ? nullptr : &*found;
  }

  // Returns where the parameter's extent starts.
  Words parameter() {
    Parameter parameter;
    parameter.sliced = words_.accept("sliced");
    for (berth_role role = BERTH_IN; role <= BERTH_INOUT && !parameter.is_array(); ++role)
      if (words_.accept(role_names[role])) parameter.role = role;
    if (parameter.sliced && !parameter.is_array()) unexpected("'in', 'out' or 'inout'");
    parameter.type = type_named(words_.peek());
    if (parameter.type == 0) unexpected("a type such as i32 or f32");
    words_.take();
    parameter.name = name("a parameter's name");
    if (find(parameter.name) != nullptr) refuse(concat("two parameters are named ", parameter.name));
    if (signature_.parameters.size() == max_parameters)
      refuse(concat("a kernel has at most ", max_parameters, " parameters"));
    if (!parameter.is_array() && words_.peek() == "[")
      refuse(concat("the array ", parameter.name, " needs 'in', 'out' or 'inout' before its type"));
    if (parameter.is_array()) expect("[");
    const Words extent = words_;
    while (parameter.is_array() && !words_.accept("]"))
      if (words_.take().empty()) unexpected("']'");
    signature_.parameters.push_back(std::move(parameter));
    return extent;
  }

  Formula formula(int precedence) {
    Formula result;
    size_t budget = Formula::max_steps / 2;
    binary(result, precedence, budget);
    return result;
  }

  void binary(Formula &formula, int precedence, size_t &budget) {
    operand(formula, budget);
    for (;;) {
      const auto *const found = std::ranges::find(operators, words_.peek(), &Operator::word);
      if (found == operators.end() || found->precedence < precedence) return;
      formula.text += concat(" ", words_.take(), " ");
      binary(formula, found->precedence + 1, budget);
      formula.steps.push_back({found->op, 0});
    }
  }

  void operand(Formula &formula, size_t &budget) {
    if (budget-- == 0) refuse(concat("a formula has at most ", Formula::max_steps / 2, " terms"));
    if (words_.accept("(")) {
      formula.text += '(';
      binary(formula, sum, budget);
      expect(")");
      formula.text += ')';
      return;
    }
    const Parameter *scalar = find(words_.peek());
    if (const auto number = parse_number(words_.peek())) formula.steps.push_back({Op::constant, *number});
    else if (scalar != nullptr && !scalar->is_array() && is_integer(scalar->type))
      formula.steps.push_back({Op::parameter, scalar - signature_.parameters.data()});
    else unexpected("a whole number or an integer parameter");
    formula.text += words_.take();
  }

  Words words_;
  Signature signature_;
};

void mark_sizes(Signature &signature) {
  for (size_t i = 0; i < signature.parameters.size(); ++i) {
    const auto uses = [i](const Formula &formula) { return formula.uses(i); };
    signature.parameters[i].is_size = std::ranges::any_of(signature.axes, uses) ||
                                      std::ranges::any_of(signature.parameters, uses, &Parameter::extent);
  }
}

// Checks that a run of items on the last axis is a call in its own right. Returns the scalar that counts them.
size_t slice_count(const Signature &signature) {
  const std::vector<Formula::Step> &last = signature.axes.back().steps;
  if (last.size() != 1 || last[0].op != Op::parameter)
    refuse("with sliced arrays, the last axis must be one parameter on its own");
  const auto count = static_cast<size_t>(last[0].operand);
  const std::string &n = signature.parameters[count].name;
  const auto uses = [count](const Formula &formula) { return formula.uses(count); };
  if (std::ranges::count_if(signature.axes, uses) > 1 || std::ranges::any_of(signature.conditions, uses))
    refuse(concat("with sliced arrays, no other axis and no condition may use ", n));
  for (const Parameter &array : signature.parameters) {
    if (!array.is_array()) continue;
    const Growth growth = array.extent.growth(count);
    if (!array.sliced && (growth != Growth::none || array.role == BERTH_OUT))
      refuse(concat(array.name, " must be sliced too, since it is 'out' or its extent uses ", n));
    if (array.sliced && growth != Growth::proportional && (growth != Growth::affine || array.is_written()))
      refuse(concat("the extent of the sliced array ", array.name, " must be a multiple of ", n,
                    array.is_written() ? "" : ", plus a fixed amount"));
  }
  return count;
}

std::string spell(const Signature &signature) {
  const auto list = [](const auto &elements, auto &&text) {
    std::vector<std::string> parts;
    parts.reserve(elements.size());
    for (const auto &element : elements) parts.push_back(std::invoke(text, element));
    return concat("(", join(parts, ", "), ")");
  };
  return concat(signature.name, list(signature.parameters, &Parameter::declaration), " over ",
                list(signature.axes, &Formula::text),
                signature.conditions.empty() ? "" : " where " + list(signature.conditions, &Formula::text));
}

} // namespace

std::string Parameter::declaration() const {
  if (!is_array()) return concat(type_name(type), " ", name);
  return concat(sliced ? "sliced " : "", role_names[role], " ", type_name(type), " ", name, "[", extent.text, "]");
}

Signature Signature::parse(std::string_view source) {
  Signature signature = Parser(source).parse();
  mark_sizes(signature);
  if (std::ranges::any_of(signature.parameters, &Parameter::sliced))
    signature.slice_count = berth::slice_count(signature);
  signature.text = spell(signature);
  return signature;
}

bool Signature::same_as(const Signature &other) const {
  const auto same_parameter = [](const Parameter &a, const Parameter &b) {
    return a.type == b.type && a.role == b.role && a.sliced == b.sliced && a.extent.steps == b.extent.steps;
  };
  return name == other.name && std::ranges::equal(parameters, other.parameters, same_parameter) &&
         std::ranges::equal(axes, other.axes, {}, &Formula::steps, &Formula::steps) &&
         std::ranges::equal(conditions, other.conditions, {}, &Formula::steps, &Formula::steps);
}

} // namespace berth
