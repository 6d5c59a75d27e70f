// A stream's latest launches, kept ready. A loop makes the same few calls again and again, with at most their free
// scalars changed, and for those all the checking and packing has been done.
#pragma once

#include "memory/store.h"
#include "runtime/kernel.h"

namespace berth {

// A queue's right to launch on a buffer's copy.
struct Claim {
  // The caller holds os::lock_state().
  void renew(uint64_t number) const {
    use->any = std::max(use->any, use->launch = number);
    if (writes) use->write = std::max(use->write, use->launched_write = number);
    copy->last_used = ++buffer->store.clock;
    buffer->program_bytes = 0;
  }

  Buffer *buffer;
  Buffer::Copy *copy;
  Buffer::Use *use;
  bool writes;
  uint64_t version; // The buffer's. If that has changed, the claim is void, and `copy` and `use` may be gone.
};

struct Repeat {
  bool matches(const Kernel &called, std::span<const berth_arg> args) const {
    if (kernel != &called || args.size() != given.size() || args.data() == nullptr) return false;
    for (size_t i = 0; i < args.size(); ++i)
      if (args[i].kind != given[i].kind || args[i].type != given[i].type ||
          (args[i].value.bits != given[i].value.bits && (free_scalars >> i & 1) == 0))
        return false;
    return true;
  }

  // For the work with that number. False if anything has changed.
  bool renew(uint64_t number) const {
    const auto lock = os::lock_state();
    for (const Claim &claim : claims)
      if (claim.version != claim.buffer->version) return false;
    for (const Claim &claim : claims) claim.renew(number);
    return revision == kernel->revision.load(std::memory_order_relaxed);
  }

  const Kernel *kernel = nullptr;
  uint64_t revision = 0;
  uint32_t free_scalars = 0; // As bits: those that no size and no condition depends on.
  std::vector<berth_arg> given;
  std::vector<Claim> claims;
  std::vector<berth_launch_arg> args;
  berth_launch launch{};
  uint64_t *status_use = nullptr; // Null unless the image has a status word.
};

class Repeats {
public:
  // The search starts at the last one found, and a loop goes round them in order.
  Repeat *find(const Kernel &kernel, std::span<const berth_arg> args) {
    for (size_t tried = 0; tried < count_; ++tried, last_ = last_ + 1 < count_ ? last_ + 1 : 0)
      if (all_[last_].matches(kernel, args)) return &all_[last_];
    return nullptr;
  }

  void keep(const Kernel &kernel, std::span<const berth_arg> args, std::span<const Claim> claims,
            const berth_launch &launch, uint64_t *status_use);

private:
  std::array<Repeat, 32> all_;
  size_t count_ = 0, last_ = 0, oldest_ = 0;
};

} // namespace berth
