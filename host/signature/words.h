// Splits C-like text into words, for the small grammars that the host reads: signatures, PTX and OpenCL C.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace berth {

// The whole of `text` as a decimal number.
template <class Number = int64_t> std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// The same, as people type it: with a plus sign if they like.
template <class Number> std::optional<Number> parse_signed(std::string_view text) {
  return parse_number<Number>(text.substr(text.starts_with('+') && !text.starts_with("+-") ? 1 : 0));
}

// The parts of `text` between any of the separators, without the empty ones.
std::vector<std::string> split(std::string_view text, std::string_view separators = " ");

template <class Range> std::string join(const Range &parts, std::string_view separator) {
  std::string text;
  for (const auto &part : parts) (text += text.empty() ? "" : separator) += part;
  return text;
}

// A word is a run of letters, digits and `_$.`, a quoted string, a two-character comparison, or any other
// single character. White space, comments and a leading byte-order mark are skipped.
class Words {
public:
  explicit Words(std::string_view text);

  std::string_view peek() const { return word_; } // Empty at the end.
  std::string_view take();
  bool accept(std::string_view word);
  bool done() const { return word_.empty(); }
  // Takes the words up to the end of the line that the last word taken was on.
  std::vector<std::string_view> take_line();
  bool ended_in_comment() const { return ended_in_comment_; }

private:
  void skip_space();

  std::string_view rest_, word_;
  bool new_line_ = false, ended_in_comment_ = false;
};

} // namespace berth
