#include "execution/lane.h"

#include "execution/context.h"

namespace berth {
namespace {
constexpr uint64_t least_staging_bytes = 64 << 10;
}

Lane::Lane(Context &context)
    : context_(context), driver_(context.driver()), pool_(context.host.pool), queue_(context.make_queue()) {}

berth_memory *Lane::scratch(size_t position, uint64_t bytes) {
  scratch_end_ = std::max(scratch_end_, position + 1);
  Heap::Lease &lease = scratch_[position];
  if (lease == nullptr || lease->size < bytes) {
    lease = nullptr;
    lease = context_.allocate(bytes);
  }
  return lease->memory.get();
}

void Lane::reset() {
  while (scratch_end_ != 0) scratch_[--scratch_end_] = nullptr;
  imports_.clear();
  deadline.reset();
  has_launched = nullptr;
}

void Lane::prepare(Ring ring) {
  ring_ = ring;
  const uint64_t bytes = ring.block_bytes * ring.blocks;
  if (staging_.size >= bytes) return;
  staging_ = {};
  staging_ = context_.allocate_block(BERTH_MEMORY_PINNED,
                                     std::clamp(std::bit_ceil(bytes), least_staging_bytes, Ring::max_bytes));
}

// The offset of room for `bytes` in the current block.
uint64_t Lane::take(uint64_t bytes) {
  uint64_t &used = parts_[current_].used;
  return current_ * ring_.block_bytes + std::exchange(used, used + Ring::room_for(bytes));
}

// Calls transfer(offset, done, size) for each piece, with room for it at that offset in the staging memory.
template <class Transfer> void Lane::in_pieces(uint64_t bytes, Transfer &&transfer) {
  for (uint64_t done = 0, size = 0; done < bytes; done += size) {
    if (parts_[current_].used == ring_.block_bytes) switch_blocks();
    size = std::min(bytes - done, ring_.block_bytes - parts_[current_].used);
    transfer(take(size), done, size);
  }
}

void Lane::stage(uint64_t offset, const void *from, uint64_t bytes) {
  const auto span = context_.span("transfer", "stage", bytes);
  pool_.copy(staging_.host.get() + offset, from, bytes);
}

void Lane::upload(berth_memory *to, uint64_t offset, const void *from, uint64_t bytes) {
  const auto span = context_.span("transfer", "upload", bytes);
  if (const auto pinned = bytes != 0 ? context_.host.pinned.find(context_, from, bytes) : std::nullopt)
    return copy(to, offset, pinned->memory, pinned->offset, bytes);
  in_pieces(bytes, [&](uint64_t staged, uint64_t done, uint64_t size) {
    stage(staged, static_cast<const char *>(from) + done, size);
    copy(to, offset + done, staging_.memory.get(), staged, size);
  });
}

void Lane::download(void *to, berth_memory *from, uint64_t offset, uint64_t bytes) {
  const auto span = context_.span("transfer", "download", bytes);
  in_pieces(bytes, [&](uint64_t staged, uint64_t done, uint64_t size) {
    copy(staging_.memory.get(), staged, from, offset + done, size);
    parts_[current_].deliveries.push_back({static_cast<char *>(to) + done, staged, size});
  });
}

void Lane::download_early(void *to, berth_memory *from, uint64_t offset, uint64_t bytes) {
  const auto pinned = bytes != 0 ? context_.host.pinned.find(context_, to, bytes) : std::nullopt;
  if (!pinned) return download(to, from, offset, bytes);
  const auto span = context_.span("transfer", "download", bytes);
  copy(pinned->memory, pinned->offset, from, offset, bytes);
}

bool Lane::hold(uint64_t bytes) {
  if (bytes > ring_.block_bytes) return false;
  if (parts_[current_].used + bytes > ring_.block_bytes) switch_blocks();
  return true;
}

void Lane::map(berth_launch_arg &array) {
  array.offset = take(array.size);
  if (array.role != BERTH_OUT && array.size != 0) stage(array.offset, array.value.host, array.size);
  if (array.role != BERTH_IN && array.size != 0)
    parts_[current_].deliveries.push_back({array.value.host, array.offset, array.size});
  array.value.memory = staging_.memory.get();
}

void Lane::copy(berth_memory *to, uint64_t to_offset, berth_memory *from, uint64_t from_offset, uint64_t bytes) {
  is_recorded_ = false;
  driver_.call(&berth_backend::copy, queue_.get(), to, to_offset, from, from_offset, bytes);
}

void Lane::launch(const berth_launch &launch) try {
  is_recorded_ = false;
  driver_.call(&berth_backend::launch, queue_.get(), &launch);
  if (has_launched != nullptr) *has_launched = true;
} catch (const Error &error) {
  if (has_launched != nullptr && error.ran) *has_launched = true;
  throw;
}

void Lane::record() {
  if (std::exchange(is_recorded_, true)) return;
  const auto span = context_.span("launch", "submit");
  berth_event *event = nullptr;
  driver_.call(&berth_backend::record_event, queue_.get(), &event);
  in_flight_[current_] = driver_.own(event, &berth_backend::destroy_event);
}

void Lane::await(size_t block) try {
  std::optional<sdk::Owner<berth_event *>> &event = in_flight_[block];
  if (!event) return;
  const auto span = context_.span("wait", "wait");
  const std::chrono::nanoseconds left = deadline ? *deadline - os::Clock::now() : std::chrono::nanoseconds();
  driver_.call(&berth_backend::wait, event->get(),
               deadline ? static_cast<uint64_t>(std::max<int64_t>(left.count(), 0)) : BERTH_WAIT_FOREVER);
  event.reset();
} catch (const Error &error) {
  if (error.code == BERTH_ERROR_TIMEOUT) driver_.stop();
  throw;
}

void Lane::settle(size_t block) {
  await(block);
  Part &part = parts_[block];
  for (const Delivery &delivery : part.deliveries) {
    const auto span = context_.span("transfer", "deliver", delivery.size);
    pool_.copy(delivery.to, staging_.host.get() + delivery.offset, delivery.size);
  }
  part.deliveries.clear();
  part.used = 0;
  for (const std::function<void()> &then : part.sequels) then();
  part.sequels.clear();
}

void Lane::switch_blocks() {
  record();
  current_ = (current_ + 1) % ring_.blocks;
  settle(current_);
}

void Lane::drain() {
  record();
  for (size_t later = 1; later <= ring_.blocks; ++later) await((current_ + later) % ring_.blocks);
}

void Lane::finish() {
  record();
  for (size_t later = 1; later <= ring_.blocks; ++later) settle((current_ + later) % ring_.blocks);
  current_ = 0;
}

} // namespace berth
