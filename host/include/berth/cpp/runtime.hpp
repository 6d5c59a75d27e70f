// A runtime, and what it has.
#pragma once

#include <berth/api/buffer.h>
#include <berth/api/register.h>
#include <berth/api/run.h>
#include <berth/cpp/list.hpp>
#include <berth/cpp/open_queues.hpp>
#include <berth/cpp/result.hpp>
#include <berth/cpp/text.hpp>

namespace berth {
inline namespace v1 {

// Copies share one runtime. It closes when they, and all that was made from them, are gone.
class Runtime {
public:
  Runtime() = default; // Empty, as after a move.

  static Result<Runtime> open(const berth_options &options = BERTH_OPTIONS_INIT) {
    berth_runtime *opened = nullptr;
    return {Result<>(berth_open(&options, &opened)), adopt(opened)};
  }
  // `devices` is as BERTH_DEVICES.
  static Result<Runtime> open(Text devices) {
    berth_options options = BERTH_OPTIONS_INIT;
    options.devices = devices;
    return open(options);
  }
  // Takes over the duty to close it.
  static Runtime adopt(berth_runtime *handle) { return {handle, true}; }
  // Never closes it. It must outlive all that is made from the result.
  static Runtime borrow(berth_runtime *handle) { return {handle, false}; }

  berth_runtime *get() const noexcept { return state_ != nullptr ? state_->handle : nullptr; }
  explicit operator bool() const noexcept { return state_ != nullptr; }

  Result<> register_plugin(const berth_plugin_entry *plugin) const {
    return Result<>(berth_register_plugin(get(), plugin));
  }
  Result<> load_plugin(Text path) const { return Result<>(berth_load_plugin(get(), path)); }
  Result<> register_image(const berth_image_source &source) const {
    return Result<>(berth_register_image(get(), &source));
  }

  auto plugins() const { return List<Runtime, berth_plugin_at>(*this); }
  auto devices() const { return List<Runtime, berth_device_at>(*this); }
  auto unmatched_entries() const { return List<Runtime, berth_unmatched_entry_at>(*this); }
  auto kernels() const { return List<Runtime, berth_kernel_at>(*this); }

  Result<> rescan() const { return Result<>(berth_rescan(get())); }
  Result<> trim() const { return Result<>(berth_trim(get())); }
  uint64_t fallback_count() const { return berth_fallback_count(get()); }
  // In seconds.
  Result<double> time_copy(Text device, uint64_t bytes, uint32_t repeats) const {
    double seconds = 0;
    return {Result<>(berth_time_copy(get(), device, bytes, repeats, &seconds)), seconds};
  }

private:
  friend internal::OpenQueues &open_queues(const Runtime &runtime) { return runtime.state_->queues; }

  struct State {
    State(berth_runtime *runtime, bool owned) : handle(runtime), is_owned(owned) {}
    ~State() {
      if (is_owned) berth_close(handle);
    }

    berth_runtime *const handle;
    const bool is_owned;
    internal::OpenQueues queues;
  };

  Runtime(berth_runtime *handle, bool is_owned)
      : state_(handle != nullptr ? std::make_shared<State>(handle, is_owned) : nullptr) {}

  std::shared_ptr<State> state_;
};

} // namespace v1
} // namespace berth
