#include "language/lexer.h"

#include <berth/sdk/error.hpp>

#include <algorithm>
#include <array>

namespace berth::compile {
namespace {

// The longest first.
constexpr std::array<std::string_view, 20> long_symbols{"<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||",
                                                        "++",  "--",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="};
constexpr std::string_view short_symbols = "+-*/%&|^~!<>=?:;,.(){}[]";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool in_name(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || is_digit(c); }

size_t number_length(std::string_view text) {
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  const auto is_exponent_sign = [&](size_t i) {
    return !is_hex && (text[i] == '+' || text[i] == '-') && (text[i - 1] == 'e' || text[i - 1] == 'E');
  };
  size_t length = 1;
  while (length < text.size() && (in_name(text[length]) || text[length] == '.' || is_exponent_sign(length))) ++length;
  return length;
}

// Sets the kind and the text of a token that starts at the start of `rest`.
void scan(Token &token, std::string_view rest) {
  token.text = rest.substr(0, 1);
  size_t length = 1;
  if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]))) {
    token.kind = Token::number;
    length = number_length(rest);
  } else if (in_name(rest[0])) {
    token.kind = Token::name;
    length = static_cast<size_t>(std::ranges::find_if_not(rest, in_name) - rest.begin());
  } else if (rest[0] == '"') {
    token.kind = Token::string;
    length = rest.find_first_of("\"\n", 1) + 1;
    if (length == 0 || rest[length - 1] != '"') token.fail("this string is not closed");
  } else if (short_symbols.contains(rest[0])) {
    token.kind = Token::symbol;
    const auto *const found =
        std::ranges::find_if(long_symbols, [&](std::string_view symbol) { return rest.starts_with(symbol); });
    if (found != long_symbols.end()) length = found->size();
  } else if (rest[0] == '#') {
    token.fail("there is no preprocessor; write include \"file\"; or const i32 name = value;");
  } else if (rest[0] > ' ' && rest[0] <= '~') {
    token.fail(concat("'", rest[0], "' has no meaning here"));
  } else {
    token.fail("this character is not plain ASCII, as code outside comments and strings must be; look for a "
               "typographic quote or dash, or a no-break space");
  }
  token.text = rest.substr(0, length);
}

} // namespace

std::string Token::place() const { return concat(file->name, ":", line); }

void Token::fail(const std::string &message) const {
  const std::string_view all = file->text;
  const auto offset = static_cast<size_t>(text.data() - all.data());
  const size_t start = offset == 0 ? 0 : all.find_last_of("\r\n", offset - 1) + 1;
  const size_t shown = std::max(start, offset - std::min<size_t>(offset, 100));
  std::string excerpt(all.substr(shown, std::min(all.find_first_of("\r\n", offset), offset + 100) - shown));
  std::ranges::replace(excerpt, '\t', ' ');
  throw Error(BERTH_ERROR_ARGUMENT, concat(file->path.string(), ":", line, ":", offset - start + 1, ": error: ",
                                           message, "\n  ", excerpt, "\n  ", std::string(offset - shown, ' '), "^"));
}

std::vector<Token> tokenise(const SourceFile &file) {
  std::string_view rest = file.text;
  std::vector<Token> tokens;
  Token token{Token::end, {}, &file, 1};
  while (!rest.empty()) {
    token.text = rest.substr(0, 1);
    if (rest.starts_with("//")) {
      token.text = rest.substr(0, rest.find_first_of("\r\n"));
    } else if (rest.starts_with("/*")) {
      const size_t end = rest.find("*/", 2);
      if (end == std::string_view::npos) token.fail("this comment is not closed");
      token.text = rest.substr(0, end + 2);
    } else if (token.text.find_first_of(" \t\r\n\f") == std::string_view::npos) {
      scan(token, rest);
      tokens.push_back(token);
    }
    token.line += static_cast<uint32_t>(std::ranges::count(token.text, '\n'));
    rest.remove_prefix(token.text.size());
  }
  // An error at the end is shown just after the last token, not on an empty line below it.
  if (!tokens.empty()) token = tokens.back();
  tokens.push_back({Token::end, tokens.empty() ? rest : token.text.substr(token.text.size()), &file, token.line});
  return tokens;
}

std::string spell(const Token *first, const Token *last) {
  std::string text;
  for (const Token *token = first; token <= last; ++token) {
    const bool touches = token == first || token[-1].text.data() + token[-1].text.size() == token->text.data();
    (text += touches ? "" : " ") += token->text;
  }
  return text;
}

} // namespace berth::compile
