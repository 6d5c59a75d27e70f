// Memory that two processes share, and a counter in it that one can wait on.
#pragma once

#include "os/file.h"

#include <berth/sdk/owner.hpp>

#include <atomic>
#include <chrono>

namespace berth::os {

// A part of an Arena, mapped into this process.
class Region {
public:
  Region() = default;
  // Throws ERROR_OUT_OF_MEMORY. The owner's destructor also frees the pages.
  Region(int arena, uint64_t offset, uint64_t size, bool is_owner);
  Region(Region &&other) noexcept { swap(other); }
  Region &operator=(Region &&other) noexcept {
    swap(other);
    return *this;
  }
  ~Region();

  char *data = nullptr;
  uint64_t offset = 0, size = 0;

private:
  void swap(Region &other) noexcept;

  sdk::Owner<void *> room_;
  bool is_owner_ = false;
};

// An anonymous file that only grows. Offsets are never reused, and a part that is freed takes no memory.
class Arena {
public:
  Arena();
  // Zeroed. The first is at offset 0.
  Region allocate(uint64_t size);
  int descriptor() const { return file_.get(); }

private:
  Descriptor file_;
  std::atomic<uint64_t> used_{0};
};

// One process sets it, and one other waits for it to change.
struct alignas(64) Counter {
  void set(uint32_t next);
  // Spins briefly and then sleeps, for at most `limit` if that is not zero. Returns the value, changed or not.
  uint32_t await_change(uint32_t old, std::chrono::nanoseconds limit);

  std::atomic<uint32_t> value, is_awaited;
};

} // namespace berth::os
