// A started backend. Every call into a backend goes through here, and comes back as a value or an Error.
#pragma once

#include "loading/bound_thread.h"
#include "loading/log.h"
#include "loading/plugin.h"
#include "matching/description.h"
#include "os/process.h"

#include <berth/sdk/owner.hpp>

namespace berth {

// A berth_error that costs nothing until it is used.
struct ErrorBuffer : berth_error {
  ErrorBuffer() {
    struct_size = sizeof(berth_error);
    ran = 1;
    message[0] = remedy[0] = '\0';
  }
  [[noreturn]] void raise(berth_status code);
};

// The backend's functions, checked for the ones that all must have. Loads the plugin.
berth_backend backend_of(const Plugin &plugin);

class Driver {
public:
  // `log` must outlive it.
  Driver(const Plugin &plugin, const Log &log);
  Driver(const Driver &) = delete;
  Driver &operator=(const Driver &) = delete;
  ~Driver();

  // Calls a function whose last parameter is a berth_error, and throws if it fails.
  template <class Function, class... Args> void call(Function berth_backend::*function, Args... args) {
    if (!is_usable()) refuse();
    ErrorBuffer error;
    berth_status status = BERTH_OK;
    const berth_status thrown = enter(error, [&] { status = (table_.*function)(args..., &error); });
    if (status != BERTH_OK || thrown != BERTH_OK) error.raise(thrown != BERTH_OK ? BERTH_ERROR_DRIVER : status);
  }

  // The owner must not outlive the driver.
  template <class Handle> sdk::Owner<Handle *> own(Handle *handle, void (*berth_backend::*destroy)(Handle *)) {
    return {handle, [this, destroy](Handle *owned) {
              ErrorBuffer ignored;
              if (is_usable()) enter(ignored, [&] { (table_.*destroy)(owned); });
            }};
  }

  // A driver cannot be used in a forked child, not even to free what the parent made.
  bool is_usable() const { return survives_fork_ || forks_ == os::fork_count(); }

  berth_instance *instance() const { return instance_.get(); }
  bool can_export_code() const { return table_.export_code != nullptr; }

  std::vector<Description> devices;

private:
  // Runs `work` on the right thread. A plugin must not throw, but one that does fails only its call.
  template <class Work> berth_status enter(berth_error &error, Work &&work) {
    if (thread_ == nullptr) return guard_plugin(&error, work);
    berth_status thrown = BERTH_OK;
    thread_->run([&] { thrown = guard_plugin(&error, work); });
    return thrown;
  }
  [[noreturn]] static void refuse();
  void list_devices();

  berth_backend table_;
  bool survives_fork_;
  unsigned forks_ = os::fork_count();
  std::unique_ptr<BoundThread> thread_;
  sdk::Owner<berth_instance *> instance_;
};

} // namespace berth
