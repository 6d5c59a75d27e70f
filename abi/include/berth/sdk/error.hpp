// Errors as C++ exceptions, and the one guard that turns them into codes at a C boundary.
#pragma once

#include <berth/abi/status.h>

#include <cstddef>
#include <new>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace berth {

// Joins strings, characters and integers into a message, whatever the locale.
template <class... Parts> std::string concat(const Parts &...parts) {
  std::string text;
  const auto append = [&text](const auto &part) {
    using Part = std::decay_t<decltype(part)>;
    if constexpr (std::is_integral_v<Part> && !std::is_same_v<Part, char>) text += std::to_string(part);
    else text += part;
  };
  (append(parts), ...);
  return text;
}

class Error : public std::runtime_error {
public:
  Error(berth_status code, const std::string &message, std::string remedy = {})
      : std::runtime_error(message), code(code), remedy(std::move(remedy)) {}

  std::string with_remedy() const { return remedy.empty() ? what() : concat(what(), "; ", remedy); }

  berth_status code;
  std::string remedy;
  bool ran = false; // See berth_error.ran.
};

// Prefixes an Error from `work` with `subject`.
template <class Work> void about(const std::string &subject, Work &&work) {
  try {
    work();
  } catch (const Error &error) {
    throw Error(error.code, concat(subject, ": ", error.what()), error.remedy);
  }
}

// Calls `body`, and hands whatever it throws to `report(code, message, remedy, ran)`.
template <class Body, class Report> berth_status guard(Body &&body, Report &&report) noexcept {
  const auto fail = [&](berth_status code, const char *message, const char *remedy, bool ran) {
    report(code, message, remedy, ran);
    return code;
  };
  try {
    body();
    return BERTH_OK;
  } catch (const Error &error) {
    return fail(error.code, error.what(), error.remedy.c_str(), error.ran);
  } catch (const std::bad_alloc &) {
    return fail(BERTH_ERROR_OUT_OF_MEMORY, "the process is out of memory", "", true);
  } catch (const std::exception &error) {
    return fail(BERTH_ERROR_DRIVER, error.what(), "", true);
  } catch (...) {
    return fail(BERTH_ERROR_DRIVER, "an exception of unknown type was thrown", "", true);
  }
}

// Calls `body`, and returns whatever it throws.
template <class Body> std::optional<Error> failure_of(Body &&body) {
  std::optional<Error> failure;
  guard(body, [&](berth_status code, const char *message, const char *remedy, bool ran) {
    failure.emplace(code, message, remedy).ran = ran;
  });
  return failure;
}

// The guard of a plugin's function: fills the caller's berth_error.
template <class Body> berth_status guard_plugin(berth_error *error, Body &&body) noexcept {
  return guard(body, [error](berth_status, std::string_view message, std::string_view remedy, bool ran) {
    error->ran = ran ? 1 : 0;
    error->message[message.copy(error->message, sizeof error->message - 1)] = '\0';
    error->remedy[remedy.copy(error->remedy, sizeof error->remedy - 1)] = '\0';
  });
}

} // namespace berth
