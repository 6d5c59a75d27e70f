#include "signature/words.h"

namespace berth {
namespace {

bool in_name(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '$' || c == '.';
}

size_t word_length(std::string_view text) {
  if (text.empty()) return 0;
  if (in_name(text[0])) return static_cast<size_t>(std::ranges::find_if_not(text, in_name) - text.begin());
  if (text[0] == '"') {
    size_t end = 1;
    while (end < text.size() && text[end] != '"' && text[end] != '\n') end += text[end] == '\\' ? 2 : 1;
    return std::min(end + 1, text.size());
  }
  return text.size() > 1 && text[1] == '=' && contains(std::string_view("<>=!"), text[0]) ? 2 : 1;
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
    if (rest_.starts_with("//")) {
      length = rest_.find('\n');
    } else if (rest_.starts_with("/*")) {
      const size_t end = rest_.find("*/", 2);
      ended_in_comment_ = end == std::string_view::npos;
      length = ended_in_comment_ ? end : end + 2;
    } else if (rest_.starts_with("\\\n") || rest_.starts_with("\\\r\n")) {
      length = rest_.find('\n') + 1;
    } else if (rest_[0] == '\n') {
      new_line_ = true;
    } else if (!contains(std::string_view(" \t\r\f\v"), rest_[0])) {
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
