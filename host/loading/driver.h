// A started backend. Every call into a backend goes through here, and comes back as a value or an Error.
#pragma once

#include "loading/bound_thread.h"
#include "loading/log.h"
#include "loading/plugin.h"
#include "matching/description.h"
#include "os/guest.h"
#include "os/process.h"

#include <berth/plugin.h>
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
  struct Traits {
    bool survives_fork = false;
    bool is_guest = false;                 // A vendor's code in the program's process, which must leave that as it was.
    std::vector<int> changed_signals = {}; // What the probe saw it take over.
    std::function<void()> stop = {};       // Ends all its work, and it. Only a worker's has this.
  };

  // `log` must outlive the driver.
  static berth_instance_options options_for(const Log &log);
  Driver(const berth_backend &table, const berth_instance_options &options, Traits traits);
  Driver(const Driver &) = delete;
  Driver &operator=(const Driver &) = delete;
  ~Driver();

  // Calls a function whose last parameter is a berth_error, and throws if it fails.
  template <class Function, class Table, class... Args> void call(Function Table::*function, Args... args) {
    if (!is_usable()) refuse();
    ErrorBuffer error;
    berth_status status = BERTH_OK;
    const berth_status thrown = enter(error, [&] { status = (table_.*function)(args..., &error); });
    if (status != BERTH_OK || thrown != BERTH_OK) error.raise(thrown != BERTH_OK ? BERTH_ERROR_DEVICE_LOST : status);
  }

  // The same for one that may start or compile things, which is when drivers change their process.
  template <class Function, class Table, class... Args> void set_up(Function Table::*function, Args... args) {
    if (!traits_.is_guest) return call(function, args...);
    const os::DriverCall whole;
    const os::KeepState kept(traits_.changed_signals);
    const sdk::Owner<int> at_end(0, [](int) { os::DriverCall::precede_exit_handlers(); });
    call(function, args...);
  }

  // The owner must not outlive the driver.
  template <class Handle, class Table> sdk::Owner<Handle *> own(Handle *handle, void (*Table::*destroy)(Handle *)) {
    return {handle, [this, destroy](Handle *owned) {
              ErrorBuffer ignored;
              if (is_usable()) enter(ignored, [&] { (table_.*destroy)(owned); });
            }};
  }

  // A driver cannot be used in a forked child, not even to free what the parent made.
  bool is_usable() const { return traits_.survives_fork || forks_ == os::fork_count(); }

  berth_instance *instance() const { return instance_.get(); }
  bool can_export_code() const { return table_.export_code != nullptr; }
  bool can_import() const { return table_.import_memory != nullptr; }
  bool can_record() const { return table_.replay != nullptr; }
  bool can_share() const { return table_.locate != nullptr; }
  bool can_join() const { return table_.join_context != nullptr; }
  bool can_await_context() const { return table_.await_context != nullptr; }
  bool has_addresses() const { return table_.has_addresses != 0; }
  // Holds null if the backend will not import these bytes.
  sdk::Owner<berth_memory *> import(berth_context *context, void *host, uint64_t bytes, berth_role role);
  void stop() const {
    if (traits_.stop) traits_.stop();
  }

  std::vector<Description> devices;

private:
  // Runs `work` on the right thread. A plugin must not throw, but one that does fails only its call.
  template <class Work> berth_status enter(berth_error &error, Work &&work) {
    if (thread_ == nullptr && !traits_.is_guest) return guard_plugin(&error, work);
    const os::DriverCall call;
    return call.is_granted() && thread_ == nullptr ? guard_plugin(&error, work)
                                                   : enter_with_care(call, error, std::cref(work));
  }
  berth_status enter_with_care(const os::DriverCall &call, berth_error &error, const std::function<void()> &work);
  [[noreturn]] static void refuse();
  void list_devices();
  template <class Extension> void find_extension(const char *name);

  // The functions of an extension that it lacks are null.
  struct Functions : berth_backend, berth_import_extension, berth_native_extension, berth_record_extension {
  } table_;
  Traits traits_;
  unsigned forks_ = os::fork_count();
  std::unique_ptr<BoundThread> thread_;
  sdk::Owner<berth_instance *> instance_;
};

} // namespace berth
