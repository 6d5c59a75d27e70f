#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace berth::command {

// The C API separates the words of a list by spaces.
inline std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
  for (size_t start = 0; (start = text.find_first_not_of(' ', start)) != text.npos; start += words.back().size())
    words.emplace_back(text.substr(start, text.find(' ', start) - start));
  return words;
}

} // namespace berth::command
