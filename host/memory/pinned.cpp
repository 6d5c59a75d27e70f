#include "memory/pinned.h"

#include "execution/context.h"
#include "os/pages.h"

namespace berth {

void *PinnedMemory::allocate(uint64_t bytes) {
  const uint64_t size = std::max(Ring::room_for(bytes), bytes); // Rounding may overflow.
  sdk::Owner<char *> pages = os::map_pages(size);
  const auto lock = os::lock_state();
  Allocation &allocation = allocations_[reinterpret_cast<uintptr_t>(pages.get())];
  allocation.pages = std::move(pages);
  allocation.size = size;
  ++count_;
  return allocation.pages.get();
}

void PinnedMemory::free(void *address) {
  const auto freed = (os::lock_state(), allocations_.extract(reinterpret_cast<uintptr_t>(address)));
  if (freed.empty())
    throw Error(BERTH_ERROR_ARGUMENT, "that address did not come from berth_allocate_pinned, or has been freed");
  --count_;
}

std::optional<PinnedMemory::Place> PinnedMemory::search(Context &context, const void *address, uint64_t bytes) {
  const auto start = reinterpret_cast<uintptr_t>(address);
  Allocation *allocation = nullptr;
  uint64_t offset = 0;
  if (const auto lock = os::lock_state(); allocations_.upper_bound(start) != allocations_.begin()) {
    auto &[first, below] = *std::prev(allocations_.upper_bound(start));
    offset = start - first;
    if (offset + bytes <= below.size) allocation = &below;
  }
  if (allocation == nullptr) return std::nullopt;
  const std::lock_guard importing(allocation->importing);
  const auto known =
      std::ranges::find(allocation->imports, &context, [](const Import &each) { return each.context.get(); });
  berth_memory *memory = known != allocation->imports.end() ? known->memory.get() : nullptr;
  if (known == allocation->imports.end()) {
    Import import{context.shared_from_this(), context.import(allocation->pages.get(), allocation->size, BERTH_INOUT)};
    memory = import.memory.get();
    // A context that has no import is not kept alive: it may be a worker's.
    if (context.driver().can_import()) (os::lock_state(), allocation->imports.push_back(std::move(import)));
  }
  return memory != nullptr ? std::optional(Place{memory, offset}) : std::nullopt;
}

} // namespace berth
