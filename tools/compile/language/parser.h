// The grammar of expressions and statements. program.cpp has that of a file.
#pragma once

#include "language/ast.h"

namespace berth::compile {

class Parser {
public:
  explicit Parser(const SourceFile &file) : tokens_(tokenise(file)), next_(tokens_.data()) {}

  const Token &peek(size_t ahead = 0) const { return *std::min(next_ + ahead, &tokens_.back()); }
  Token take();
  bool accept(std::string_view spelling);
  Token expect(std::string_view spelling);
  Token expect_name(std::string_view what);
  [[noreturn]] void unexpected(std::string_view wanted) const;

  std::optional<Type> accept_type();
  Type expect_type();

  // Calls `element` for each of a list that ends with `close`, whose opening has been taken.
  template <class Element> void list(std::string_view close, Element &&element) {
    while (!accept(close)) {
      element();
      if (!peek().is(close) && !accept(",")) unexpected("',' or '" + std::string(close) + "'");
    }
  }

  Node expression();
  Node block();
  Node declarations(); // Without the semicolon.

private:
  class Nesting;

  Node binary(int precedence);
  Node unary();
  Node primary();
  Node parenthesised();
  Node statement();
  Node simple_statement();
  Node loop();
  Node assertion();
  Node each_item();
  bool at_declaration() const;

  std::vector<Token> tokens_;
  const Token *next_;
  int depth_ = 0;
};

} // namespace berth::compile
