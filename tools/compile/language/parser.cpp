#include "language/parser.h"

#include "signature/words.h"

#include <berth/sdk/error.hpp>

#include <algorithm>

namespace berth::compile {
namespace {

constexpr int max_depth = 500;

constexpr std::array keywords{"assert", "break", "const",  "continue", "each",     "each_item", "else",
                              "false",  "for",   "if",     "in",       "include",  "inout",     "kernel",
                              "native", "once",  "out",    "return",   "per_item", "reference", "shared",
                              "sliced", "true",  "unroll", "void",     "while",    "within"};

// What a C programmer may write, and what it is called here.
constexpr std::pair<std::string_view, const char *> c_types[] = {
    {"int", "i32"}, {"unsigned", "u32"}, {"uint", "u32"}, {"long", "i64"},  {"size_t", "i64"},
    {"char", "i8"}, {"short", "i16"},    {"half", "f16"}, {"float", "f32"}, {"double", "f64"}};

std::optional<Type> type_of(const Token &token) {
  const Type type = token.is("bool") ? boolean : type_named(token.text);
  return type != no_type ? std::optional(type) : std::nullopt;
}

// As in C. 0 if the token is no binary operator.
int precedence_of(const Token &token) {
  constexpr std::array levels{"||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %"};
  for (size_t level = 0; token.kind == Token::symbol && level < levels.size(); ++level)
    if (std::ranges::contains(split(levels[level]), token.text)) return static_cast<int>(level) + 1;
  return 0;
}

template <class... Children> Node make(Node::Kind kind, const Token &token, Children... children) {
  Node node{kind, token};
  (node.children.push_back(std::move(children)), ...);
  return node;
}

} // namespace

// Bounds the depth of the tree, and so that of the recursion over it.
class Parser::Nesting {
public:
  explicit Nesting(Parser &parser) : parser_(parser), before_(parser.depth_) { deepen(); }
  Nesting(const Nesting &) = delete;
  Nesting &operator=(const Nesting &) = delete;
  ~Nesting() { parser_.depth_ = before_; }

  void deepen() {
    if (++parser_.depth_ > max_depth) parser_.peek().fail(concat("this is nested more than ", max_depth, " deep"));
  }

private:
  Parser &parser_;
  int before_;
};

Token Parser::take() { return next_->kind == Token::end ? *next_ : *next_++; }

bool Parser::accept(std::string_view spelling) {
  if (!peek().is(spelling)) return false;
  take();
  return true;
}

Token Parser::expect(std::string_view spelling) {
  if (peek().is(spelling)) return take();
  if (spelling == ";" && next_ != tokens_.data() && next_[-1].line != next_->line)
    next_[-1].fail("expected ';' after this");
  unexpected(concat("'", spelling, "'"));
}

Token Parser::expect_name(std::string_view what) {
  if (peek().kind != Token::name || std::ranges::contains(keywords, peek().text) || type_of(peek())) unexpected(what);
  return take();
}

void Parser::unexpected(std::string_view wanted) const {
  peek().fail(concat("expected ", wanted, ", but found ",
                     peek().kind == Token::end ? "the end of the file" : concat("'", peek().text, "'")));
}

std::optional<Type> Parser::accept_type() {
  for (const auto &[theirs, ours] : c_types)
    if (peek().is(theirs) && peek(1).kind == Token::name)
      peek().fail(concat("there is no type '", theirs, "'; write ", ours));
  const std::optional<Type> type = type_of(peek());
  if (type) take();
  return type;
}

Type Parser::expect_type() {
  if (const std::optional<Type> type = accept_type()) return *type;
  unexpected("a type such as i32 or f32");
}

Node Parser::expression() {
  const Nesting nesting(*this);
  Node condition = binary(1);
  if (!peek().is("?")) return condition;
  const Token token = take();
  Node then = expression();
  expect(":");
  return make(Node::conditional, token, std::move(condition), std::move(then), expression());
}

Node Parser::binary(int precedence) {
  Nesting nesting(*this);
  Node left = unary();
  for (; precedence_of(peek()) >= precedence; nesting.deepen()) {
    const Token token = take();
    left = make(Node::binary, token, std::move(left), binary(precedence_of(token) + 1));
  }
  return left;
}

Node Parser::unary() {
  const Nesting nesting(*this);
  const Token token = peek();
  if (token.is("&") || token.is("*"))
    token.fail("there are no pointers; name the element itself, as in atomic_add(a[i], 1)");
  if (accept("+")) return unary();
  if (accept("-") || accept("!") || accept("~")) return make(Node::unary, token, unary());
  const bool is_c_cast = token.is("(") && type_of(peek(1)) && peek(2).is(")");
  if (!is_c_cast && !type_of(token)) return primary();
  if (is_c_cast) take();
  const Type type = expect_type();
  if (is_c_cast) take();
  Node cast = make(Node::cast, token, is_c_cast ? unary() : parenthesised());
  cast.type = type;
  return cast;
}

Node Parser::parenthesised() {
  expect("(");
  Node inner = expression();
  expect(")");
  return inner;
}

Node Parser::primary() {
  if (peek().kind == Token::number || peek().is("true") || peek().is("false")) return make(Node::number, take());
  if (peek().is("(")) return parenthesised();
  Node node = make(Node::name, expect_name("a value"));
  if (accept(".")) return make(Node::member, expect_name("x, y or z"), std::move(node));
  if (accept("(")) {
    node.kind = Node::call;
    list(")", [&] { node.children.push_back(expression()); });
  } else if (accept("[")) {
    node = make(Node::index, node.token, expression());
    expect("]");
    if (peek().is("[")) peek().fail("an array has one index; write a[row * width + column]");
  }
  return node;
}

Node Parser::block() {
  Node node = make(Node::block, expect("{"));
  while (!accept("}")) {
    if (peek().kind == Token::end) node.token.fail("this block is not closed");
    node.children.push_back(statement());
  }
  return node;
}

bool Parser::at_declaration() const {
  return peek().is("const") || peek().is("shared") || peek().is("per_item") || type_of(peek()) ||
         (peek().kind == Token::name && peek(1).kind == Token::name);
}

Node Parser::declarations() {
  const Token first = peek();
  const bool qualified = accept("const") || accept("shared") || accept("per_item");
  const Type type = expect_type();
  Node all = make(Node::sequence, first);
  do {
    Node one = make(Node::declaration, expect_name("a variable's name"), Node(), Node());
    one.type = type;
    one.text = qualified ? first.text : "";
    if (accept("[")) {
      one.children[0] = expression();
      expect("]");
      if (peek().is("[")) peek().fail("an array has one index; write a[rows * columns]");
    }
    if (accept("=")) {
      Node &value = one.children[1] = peek().is("{") ? make(Node::list, take()) : expression();
      if (value.kind == Node::list) list("}", [&] { value.children.push_back(expression()); });
    }
    all.children.push_back(std::move(one));
  } while (accept(","));
  return all;
}

Node Parser::simple_statement() {
  if (at_declaration()) return declarations();
  const bool is_prefix = peek().is("++") || peek().is("--");
  Token token = is_prefix ? take() : Token();
  Node target = primary();
  if (!is_prefix && target.kind == Node::call) return make(Node::evaluation, target.token, target);
  if (!is_prefix) token = peek();
  const bool is_step = token.is("++") || token.is("--");
  const bool is_comparison = precedence_of(token) != 0;
  if (!is_step && (token.kind != Token::symbol || !token.text.ends_with('=') || is_comparison))
    unexpected("an assignment or a call");
  if (!is_prefix) take();
  Node node = make(Node::assignment, token, std::move(target), is_step ? Node() : expression());
  node.text = token.text.substr(0, token.text.size() - 1);
  return node;
}

Node Parser::loop() {
  const bool unrolled = accept("unroll");
  Node node = make(Node::loop, peek(), Node(), Node(), Node());
  node.text = unrolled ? "unroll" : "";
  if (!unrolled && accept("while")) {
    node.children[1] = parenthesised();
  } else {
    expect("for");
    expect("(");
    if (!peek().is(";")) node.children[0] = simple_statement();
    expect(";");
    if (!peek().is(";")) node.children[1] = expression();
    expect(";");
    if (!peek().is(")")) node.children[2] = simple_statement();
    expect(")");
  }
  node.children.push_back(statement());
  return node;
}

Node Parser::assertion() {
  const Token token = take();
  expect("(");
  const Token *const first = next_;
  Node node = make(Node::assertion, token, expression());
  node.text = spell(first, next_ - 1);
  if (accept(",")) {
    if (peek().kind != Token::string) unexpected("a message in quotes");
    node.text += concat(" (", take().unquoted(), ")");
  }
  expect(")");
  expect(";");
  return node;
}

Node Parser::each_item() {
  Node node = make(Node::each_item, take(), Node());
  if (peek().is("within")) {
    Node &bounds = node.children[0] = make(Node::list, take());
    expect("(");
    list(")", [&] {
      bounds.children.push_back(expression());
      expect(":");
      bounds.children.push_back(expression());
    });
  }
  node.children.push_back(block());
  node.children.push_back(node[0] && accept("else") ? block() : Node());
  return node;
}

Node Parser::statement() {
  const Nesting nesting(*this);
  const Token token = peek();
  if (token.is("switch") || token.is("do") || token.is("goto"))
    token.fail(concat("there is no ", token.text, "; use if, for or while"));
  if (token.is("{")) return block();
  if (token.is("for") || token.is("while") || token.is("unroll")) return loop();
  if (token.is("assert")) return assertion();
  if (token.is("each_item")) return each_item();
  if (accept(";")) return {};
  if (accept("once")) return make(Node::each, token, Node(), block());
  if (accept("each")) {
    expect("(");
    const Token counter = expect_name("a counter's name");
    expect(":");
    Node count = expression();
    expect(")");
    return make(Node::each, counter, std::move(count), block());
  }
  if (accept("if")) {
    Node node = make(Node::branch, token, parenthesised());
    node.children.push_back(statement());
    node.children.push_back(accept("else") ? statement() : Node());
    return node;
  }
  const bool is_jump = accept("break") || accept("continue") || accept("return");
  Node node = !is_jump ? simple_statement()
                       : make(Node::jump, token, token.is("return") && !peek().is(";") ? expression() : Node());
  expect(";");
  return node;
}

} // namespace berth::compile
