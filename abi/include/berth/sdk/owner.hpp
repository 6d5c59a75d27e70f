// An owner for a driver's handle.
#pragma once

#include <functional>
#include <utility>

namespace berth::sdk {

template <class Handle> class Owner {
public:
  Owner() = default;
  Owner(Handle handle, std::function<void(Handle)> destroy) : handle_(handle), destroy_(std::move(destroy)) {}
  Owner(Owner &&other) noexcept { swap(other); }
  Owner &operator=(Owner &&other) noexcept {
    Owner(std::move(other)).swap(*this);
    return *this;
  }
  ~Owner() {
    if (destroy_) destroy_(handle_);
  }

  Handle get() const { return handle_; }

private:
  void swap(Owner &other) noexcept {
    std::swap(handle_, other.handle_);
    destroy_.swap(other.destroy_);
  }

  Handle handle_{};
  std::function<void(Handle)> destroy_;
};

} // namespace berth::sdk
