#include "signature/words.h"

#include <array>

namespace berth {
namespace {

// Tables, since PTX can run to hundreds of megabytes.
constexpr std::array<bool, 256> set_of(std::string_view members) {
  std::array<bool, 256> set{};
  for (const char c : members) set[static_cast<uint8_t>(c)] = true;
  return set;
}
constexpr auto name_characters = set_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$.");
constexpr auto spaces = set_of(" \t\r\n\f\v");

constexpr auto in_name = [](char c) { return name_characters[static_cast<uint8_t>(c)]; };
constexpr auto ends_line = [](char c) { return c == '\n' || c == '\r'; };

size_t word_length(std::string_view text) {
  if (text.empty()) return 0;
  if (in_name(text[0])) return static_cast<size_t>(std::ranges::find_if_not(text, in_name) - text.begin());
  if (text[0] == '"') {
    size_t end = 1;
    while (end < text.size() && text[end] != '"' && !ends_line(text[end])) end += text[end] == '\\' ? 2 : 1;
    return std::min(end + 1, text.size());
  }
  return text.size() > 1 && text[1] == '=' && std::string_view("<>=!").contains(text[0]) ? 2 : 1;
}

} // namespace

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> parts;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find_first_of(separators, start), text.size());
    if (end > start) parts.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

Words::Words(std::string_view text) : rest_(text) {
  if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
  take();
}

void Words::skip_space() {
  new_line_ = false;
  while (!rest_.empty()) {
    size_t length = 1;
    if (spaces[static_cast<uint8_t>(rest_[0])]) {
      new_line_ = new_line_ || ends_line(rest_[0]);
    } else if (rest_.starts_with("//")) {
      length = static_cast<size_t>(std::ranges::find_if(rest_, ends_line) - rest_.begin());
    } else if (rest_.starts_with("/*")) {
      const size_t end = rest_.find("*/", 2);
      ended_in_comment_ = end == std::string_view::npos;
      length = ended_in_comment_ ? end : end + 2;
    } else if (rest_[0] == '\\' && rest_.size() > 1 && ends_line(rest_[1])) {
      length = rest_.starts_with("\\\r\n") ? 3 : 2;
    } else {
      return;
    }
    rest_.remove_prefix(std::min(length, rest_.size()));
  }
}

std::string_view Words::take() {
  const std::string_view taken = word_;
  skip_space();
  word_ = rest_.substr(0, word_length(rest_));
  rest_.remove_prefix(word_.size());
  return taken;
}

bool Words::accept(std::string_view word) {
  if (word_ != word) return false;
  take();
  return true;
}

std::vector<std::string_view> Words::take_line() {
  std::vector<std::string_view> words;
  while (!done() && !new_line_) words.push_back(take());
  return words;
}

} // namespace berth
