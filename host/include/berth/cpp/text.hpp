// A parameter that takes a C string, nullptr, a std::string or a std::filesystem::path, without a copy.
#pragma once

#include <cstddef>
#include <utility>

namespace berth {
inline namespace v1 {

class Text {
public:
  Text(const char *text = nullptr) : text_(text) {}
  Text(std::nullptr_t) : text_(nullptr) {}
  template <class String, class = decltype(std::declval<const String &>().c_str())>
  Text(const String &text) : text_(text.c_str()) {}

  operator const char *() const { return text_; }

private:
  const char *text_;
};

} // namespace v1
} // namespace berth
