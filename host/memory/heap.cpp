#include "memory/heap.h"

#include "matching/fit.h"
#include "os/process.h"

namespace berth {
namespace {

constexpr size_t most_idle_blocks = 256;

// Eight sizes to each power of two, so that a block serves sizes near its own and wastes little.
uint64_t size_class(uint64_t bytes) {
  return round_up(bytes, std::clamp<uint64_t>(std::bit_floor(bytes) / 8, BERTH_ARRAY_ALIGNMENT, 64 << 20));
}

} // namespace

Heap::Lease Heap::take(uint64_t bytes) {
  bytes = binding_bytes(bytes);
  const uint64_t size = largest_ != 0 ? std::max(std::min(size_class(bytes), largest_), bytes) : size_class(bytes);
  if (const auto lock = os::lock_state(); !idle_.empty()) {
    const auto found = std::find_if(idle_.rbegin(), idle_.rend(), [&](const auto &idle) { return idle->size == size; });
    if (found != idle_.rend()) {
      Block *const block = found->release();
      idle_.erase(std::next(found).base());
      idle_bytes_ -= size;
      ++turnover_;
      return {block, {this}};
    }
  }
  Lease made(new Block(allocate_(size)), {this});
  ++turnover_;
  return made;
}

void Heap::give_back(std::unique_ptr<Block> block) {
  if (block->size > most_idle_) block = nullptr;
  ++turnover_;
  if (block == nullptr) return;
  std::vector<std::unique_ptr<Block>> excess; // Destroyed after the lock is released.
  const auto lock = os::lock_state();
  idle_bytes_ += idle_.emplace_back(std::move(block))->size;
  while (idle_bytes_ > most_idle_ || idle_.size() > most_idle_blocks) {
    idle_bytes_ -= excess.emplace_back(std::move(idle_.front()))->size;
    idle_.erase(idle_.begin());
  }
}

bool Heap::trim() {
  const std::lock_guard trimming(trimming_);
  std::vector<std::unique_ptr<Block>> blocks;
  (os::lock_state(), blocks.swap(idle_), idle_bytes_ = 0);
  if (blocks.empty()) return false;
  blocks.clear();
  ++turnover_;
  return true;
}

} // namespace berth
