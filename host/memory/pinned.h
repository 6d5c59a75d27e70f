// Host memory that the program asked Berth for. Each device imports it when it first meets it, and from then on copies
// to and from it with no staging.
#pragma once

#include "memory/heap.h"
#include "os/process.h"

#include <map>

namespace berth {

class Context;

class PinnedMemory {
public:
  struct Place {
    berth_memory *memory;
    uint64_t offset;
  };

  void *allocate(uint64_t bytes);
  // Throws ERROR_ARGUMENT if that is not an address that allocate() gave.
  void free(void *address);
  // Empty unless the bytes lie within one allocation, and the device can import that.
  std::optional<Place> find(Context &context, const void *address, uint64_t bytes) {
    return count_.load(std::memory_order_relaxed) != 0 ? search(context, address, bytes) : std::nullopt;
  }

private:
  struct Import {
    std::shared_ptr<Context> context;
    sdk::Owner<berth_memory *> memory; // Null if it was refused.
  };
  struct Allocation {
    sdk::Owner<char *> pages;
    uint64_t size = 0;
    os::Gate importing;
    std::vector<Import> imports;
  };

  std::optional<Place> search(Context &context, const void *address, uint64_t bytes);

  std::map<uintptr_t, Allocation> allocations_;
  std::atomic<size_t> count_{0};
};

} // namespace berth
