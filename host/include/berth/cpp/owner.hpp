// The one owner of a C handle. It keeps the handle's runtime open, so owners may be destroyed in any order.
#pragma once

#include <berth/cpp/runtime.hpp>

namespace berth {
inline namespace v1 {

// `Free` takes the handle, or the Runtime and the handle.
template <class Handle, auto Free> class Owner {
public:
  Owner() = default; // Empty, as after a move.
  Owner(Owner &&other) noexcept : runtime_(std::move(other.runtime_)), handle_(std::exchange(other.handle_, nullptr)) {}
  Owner &operator=(Owner &&other) noexcept {
    Owner old(std::move(other));
    std::swap(runtime_, old.runtime_);
    std::swap(handle_, old.handle_);
    return *this;
  }
  ~Owner() {
    if (handle_ == nullptr) return;
    if constexpr (std::is_invocable_v<decltype(Free), Handle *>) Free(handle_);
    else Free(runtime_, handle_);
  }

  Handle *get() const noexcept { return handle_; }
  const Runtime &runtime() const noexcept { return runtime_; }
  explicit operator bool() const noexcept { return handle_ != nullptr; }

protected:
  Owner(const Runtime &runtime, Handle *handle) : runtime_(runtime), handle_(handle) {}

private:
  Runtime runtime_;
  Handle *handle_ = nullptr;
};

} // namespace v1
} // namespace berth
