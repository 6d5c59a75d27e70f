#include "api/boundary.h"

namespace berth::api {
namespace {

const ThreadText &last_error() {
  static const ThreadText text;
  return text;
}

} // namespace

ThreadText::ThreadText() noexcept : has_key_(pthread_key_create(&key_, std::free) == 0) {}

const char *ThreadText::get() const noexcept {
  const void *const text = has_key_ ? pthread_getspecific(key_) : nullptr;
  return text != nullptr ? static_cast<const char *>(text) : "";
}

const char *ThreadText::set(std::initializer_list<std::string_view> parts) const noexcept {
  if (!has_key_) return "";
  size_t size = 0;
  for (const std::string_view part : parts) size += part.size();
  auto *const text = static_cast<char *>(std::calloc(size + 1, 1));
  size = 0;
  for (const std::string_view part : parts) size += text != nullptr ? part.copy(text + size, part.size()) : 0;
  std::free(pthread_getspecific(key_));
  if (pthread_setspecific(key_, text) != 0) std::free(text);
  return get();
}

void set_last_error(const char *message, const char *remedy) noexcept {
  last_error().set({message, remedy[0] != '\0' ? "; " : "", remedy});
}

void refuse_null(const char *name) { throw Error(BERTH_ERROR_ARGUMENT, concat(name, " is a null pointer")); }

void refuse_null_handle(const char *name) {
  constexpr std::string_view link = " is a null pointer, after this thread's last failure: ";
  std::string_view before = last_error().get();
  if (const size_t at = before.find(link); at != std::string_view::npos) before.remove_prefix(at + link.size());
  if (before.empty()) refuse_null(name);
  throw Error(BERTH_ERROR_ARGUMENT, concat(name, link, before));
}

} // namespace berth::api

const char *berth_last_error() { return berth::api::last_error().get(); }
