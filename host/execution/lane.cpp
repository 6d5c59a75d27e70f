#include "execution/lane.h"

#include <bit>

namespace berth {
namespace {
constexpr uint64_t min_block_bytes = 64 << 10, max_kept_bytes = 256 << 20;
}

Lane::Lane(Driver &driver, berth_context *context, Pool &pool) : driver_(driver), context_(context), pool_(pool) {
  berth_queue *queue = nullptr;
  driver_.call(&berth_backend::create_queue, context_, &queue);
  queue_ = driver_.own(queue, &berth_backend::destroy_queue);
}

void Lane::grow(Memory &memory, uint32_t kind, uint64_t bytes) {
  if (memory.size >= bytes) return;
  memory = {};
  berth_memory *handle = nullptr;
  void *host = nullptr;
  driver_.call(&berth_backend::allocate, context_, kind, bytes, &handle, &host);
  memory = {driver_.own(handle, &berth_backend::release), static_cast<char *>(host), bytes};
}

berth_memory *Lane::buffer(size_t position, uint64_t bytes) {
  grow(buffers_[position], BERTH_MEMORY_DEVICE, bytes);
  return buffers_[position].handle.get();
}

void Lane::shrink() {
  uint64_t kept = 0;
  for (Memory &buffer : buffers_) {
    if (kept + buffer.size > max_kept_bytes) buffer = {};
    kept += buffer.size;
  }
}

void Lane::prepare(uint64_t bytes) {
  block_bytes_ = std::max(block_bytes_, std::bit_ceil(std::clamp(bytes, min_block_bytes, max_block_bytes)));
}

// Calls transfer(block, done, size) for each piece, with room for it at block.used.
template <class Transfer> void Lane::in_pieces(uint64_t bytes, Transfer &&transfer) {
  for (uint64_t done = 0; done < bytes;) {
    if (blocks_[current_].used == block_bytes_) switch_blocks();
    Block &block = blocks_[current_];
    grow(block.memory, BERTH_MEMORY_PINNED, block_bytes_);
    const uint64_t size = std::min(bytes - done, block_bytes_ - block.used);
    transfer(block, done, size);
    block.used += staged_bytes(size);
    done += size;
  }
}

void Lane::upload(berth_memory *to, const void *from, uint64_t bytes) {
  in_pieces(bytes, [&](Block &block, uint64_t done, uint64_t size) {
    pool_.copy(block.memory.host + block.used, static_cast<const char *>(from) + done, size);
    driver_.call(&berth_backend::copy, queue_.get(), to, done, block.memory.handle.get(), block.used, size);
  });
}

void Lane::download(void *to, berth_memory *from, uint64_t bytes) {
  in_pieces(bytes, [&](Block &block, uint64_t done, uint64_t size) {
    driver_.call(&berth_backend::copy, queue_.get(), block.memory.handle.get(), block.used, from, done, size);
    block.deliveries.push_back({static_cast<char *>(to) + done, block.used, size});
  });
}

bool Lane::hold_downloads(uint64_t bytes) {
  if (bytes > block_bytes_) return false;
  if (blocks_[current_].used + bytes > block_bytes_) switch_blocks();
  return true;
}

void Lane::copy(berth_memory *to, berth_memory *from, uint64_t bytes) {
  driver_.call(&berth_backend::copy, queue_.get(), to, uint64_t{0}, from, uint64_t{0}, bytes);
}

void Lane::launch(const berth_launch &launch) { driver_.call(&berth_backend::launch, queue_.get(), &launch); }

void Lane::record(size_t block) {
  berth_event *event = nullptr;
  driver_.call(&berth_backend::record_event, queue_.get(), &event);
  in_flight_[block] = driver_.own(event, &berth_backend::destroy_event);
}

void Lane::settle(size_t block) {
  std::optional<sdk::Owner<berth_event *>> &event = in_flight_[block];
  if (!event) return;
  const std::chrono::nanoseconds left =
      deadline ? *deadline - std::chrono::steady_clock::now() : std::chrono::nanoseconds();
  driver_.call(&berth_backend::wait, event->get(),
               deadline ? static_cast<uint64_t>(std::max<int64_t>(left.count(), 0)) : BERTH_WAIT_FOREVER);
  event.reset();
  Block &settled = blocks_[block];
  for (const Delivery &delivery : settled.deliveries)
    pool_.copy(delivery.to, settled.memory.host + delivery.offset, delivery.size);
  settled.deliveries.clear();
  settled.used = 0;
  for (const std::function<void()> &then : std::exchange(settled.sequels, {})) then();
}

void Lane::switch_blocks() {
  record(current_);
  current_ = (current_ + 1) % block_count;
  settle(current_);
}

void Lane::finish() {
  record(current_);
  for (size_t later = 1; later <= block_count; ++later) settle((current_ + later) % block_count);
  current_ = 0; // So that small calls never need a second block.
}

} // namespace berth
