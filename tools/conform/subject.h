// An instance of the backend under test. Where the host's Driver forgives, this watches each call.
#pragma once

#include "loading/bound_thread.h"
#include "rule.h"

#include <berth/abi/backend.h>
#include <berth/sdk/owner.hpp>

#include <atomic>
#include <deque>

namespace berth::conform {

// How what a call borrows is laid out. Each but the first is something that a host may do, and a careless plugin minds.
enum class Manner {
  lenient,
  tight,   // Nothing after a struct can be touched.
  longer,  // Structs have fields from a later minor version.
  revoked, // Nothing can be touched once the call has returned.
};

// Pages of its own for a copy of something, with a page after them that cannot be touched.
class Loan {
public:
  Loan(const void *bytes, size_t size, size_t spare);
  void revoke() const;

  char *data;

private:
  size_t size_;
  sdk::Owner<char *> pages_;
};

struct Outcome {
  berth_status status = BERTH_OK;
  std::string message; // "copy failed with ERROR_DRIVER: ..."
  bool ran = false;
};

class Subject {
public:
  // Throws a Skip if there is no device.
  Subject(const berth_backend &table, Manner manner);
  Subject(const Subject &) = delete;
  Subject &operator=(const Subject &) = delete;
  ~Subject();

  // Runs `work`, which calls the function `name`, on the right thread.
  void enter(const char *name, const std::function<void()> &work);

  // For a function whose last parameter is a berth_error.
  template <class Function, class... Args> Outcome attempt(const char *name, Function *function, Args... args) {
    return attempt_with(name, [&](berth_error *error) { return (*function)(args..., error); });
  }
  template <class Function, class... Args> void call(const char *name, Function *function, Args... args) {
    const Outcome outcome = attempt(name, function, args...);
    require(outcome.status == BERTH_OK, outcome.message);
  }

  template <class Handle> sdk::Owner<Handle *> own(Handle *handle, const char *name, void (*destroy)(Handle *)) {
    require(handle != nullptr, "the backend succeeded, but gave no handle for ", name, " to take");
    return {handle, [=, this](Handle *owned) { enter_to_destroy(name, [&] { destroy(owned); }); }};
  }

  // Copies, for the next call to borrow. The first is for a struct that starts with struct_size.
  template <class Struct> Struct *lend(const Struct &value) {
    const std::lock_guard lock(lending_);
    return reinterpret_cast<Struct *>(loans_.emplace_back(lay_out(&value, sizeof value)).data);
  }
  char *lend_bytes(const void *bytes, size_t size);

  const berth_device_info *device_at(uint32_t index);
  const void *find_extension(const char *name);
  berth_instance *instance() const { return instance_.get(); }

  const berth_backend table;

private:
  Loan lay_out(const void *value, uint32_t size) const;
  Outcome attempt_with(const char *name, const std::function<berth_status(berth_error *)> &function);
  void enter_to_destroy(const char *name, const std::function<void()> &work);

  Manner manner_;
  std::mutex lending_;
  std::deque<Loan> loans_;
  std::atomic<bool> &is_destroyed_; // Outlives this, for a plugin that logs too late.
  std::unique_ptr<BoundThread> thread_;
  sdk::Owner<berth_instance *> instance_;
};

// Throws unless the call failed with `wanted`. `subject` says what was asked.
void require_failure(const Outcome &outcome, berth_status wanted, const std::string &subject);

} // namespace berth::conform
