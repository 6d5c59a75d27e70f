// A kernel source as tokens that remember where they came from.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace berth::compile {

struct SourceFile {
  std::filesystem::path path; // As the user gave it, for errors.
  std::string name;           // Without its folder, so that the output does not depend on where it is.
  std::string text;           // UTF-8, with no byte-order mark.
};

struct Token {
  enum Kind { end, name, number, string, symbol };

  bool is(std::string_view spelling) const { return text == spelling; }
  // Of a string: what is between its quotes.
  std::string_view unquoted() const { return text.substr(1, text.size() - 2); }
  // "file:line"
  std::string place() const;
  // Throws ERROR_ARGUMENT with "file:line:column: error: message", and the line itself.
  [[noreturn]] void fail(const std::string &message) const;

  Kind kind = end;
  std::string_view text; // A string keeps its quotes.
  const SourceFile *file = nullptr;
  uint32_t line = 0;
};

// The last token is an `end`.
std::vector<Token> tokenise(const SourceFile &file);

// The source from `first` to `last`, on one line and without comments.
std::string spell(const Token *first, const Token *last);

} // namespace berth::compile
