// Errors, by value or by exception.
#pragma once

#include <berth/api/runtime.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

namespace berth {
inline namespace v1 {

class Failure : public std::runtime_error {
public:
  Failure(berth_status code, const std::string &message) : std::runtime_error(message), code_(code) {}
  berth_status code() const noexcept { return code_; }

private:
  berth_status code_;
};

template <class T = void> class Result;

// Success, or a failure with its own copy of the message.
template <> class [[nodiscard]] Result<void> {
public:
  Result() = default;
  Result(const Failure &failure) : failure_(std::make_shared<Failure>(failure)) {}
  // From what a C function has just returned on this thread.
  explicit Result(berth_status status) : failure_(status == BERTH_OK ? nullptr : last_failure(status)) {}

  explicit operator bool() const noexcept { return failure_ == nullptr; }
  berth_status code() const noexcept { return failure_ != nullptr ? failure_->code() : BERTH_OK; }
  // "" after a success.
  const char *message() const noexcept { return failure_ != nullptr ? failure_->what() : ""; }
  Failure error() const { return {code(), message()}; }

#ifdef __cpp_exceptions
  // Throws the failure, if there is one.
  void value() const {
    if (failure_ != nullptr) throw Failure(*failure_);
  }
#endif

private:
  [[gnu::cold, gnu::noinline]] static std::shared_ptr<const Failure> last_failure(berth_status status) {
    return std::make_shared<Failure>(status, berth_last_error());
  }

  std::shared_ptr<const Failure> failure_;
};

// The same with a value. After a failure that is empty, so `*` is always defined, and what uses it fails in turn.
template <class T> class [[nodiscard]] Result : public Result<> {
public:
  Result(T value) : value_(std::move(value)) {}
  Result(const Failure &failure) : Result<>(failure), value_() {}
  Result(Result<> status, T value) : Result<>(std::move(status)), value_(std::move(value)) {}

  T &operator*() & { return value_; }
  const T &operator*() const & { return value_; }
  T operator*() && { return std::move(value_); }
  T *operator->() { return &value_; }
  const T *operator->() const { return &value_; }

#ifdef __cpp_exceptions
  T &value() & { return Result<>::value(), value_; }
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): it adds the value to the check.
  const T &value() const & { return Result<>::value(), value_; }
  T value() && { return Result<>::value(), std::move(value_); }
#endif

private:
  T value_;
};

} // namespace v1
} // namespace berth
