#include "backend.h"

namespace berth::vulkan {
namespace {
constexpr uint64_t spin_ns = 500000;
}

Batch &Queue::open_batch() {
  if (open_ != nullptr) return *open_;
  const auto is_free = [](const std::shared_ptr<Batch> &batch) {
    return batch.use_count() == 1 && batch->wait(0) == VK_SUCCESS;
  };
  const auto free = std::ranges::find_if(batches_, is_free);
  const std::shared_ptr<Batch> &batch =
      free != batches_.end() ? *free : batches_.emplace_back(std::make_shared<Batch>(context));
  batch->begin();
  open_ = batch;
  return *open_;
}

void Queue::copy(Memory &to, uint64_t to_offset, Memory &from, uint64_t from_offset, uint64_t size) {
  const VkBufferCopy region{from.start + from_offset, to.start + to_offset, size};
  vkCmdCopyBuffer(open_batch().commands.next(), from.buffer.get(), to.buffer.get(), 1, &region);
}

void Queue::launch(Program &program, const berth_launch &launch) {
  dispatch_.pack(program, launch);
  open_batch().commands.add(dispatch_);
}

std::shared_ptr<Batch> Queue::submit() {
  open_batch();
  std::shared_ptr<Batch> batch = std::exchange(open_, nullptr);
  batch->submit();
  return batch;
}

void Event::wait(uint64_t timeout_ns) const {
  // A driver that has gone to sleep takes longer to wake than a short batch does to run.
  const auto end = std::chrono::steady_clock::now() + std::chrono::nanoseconds(std::min<uint64_t>(timeout_ns, spin_ns));
  VkResult result = VK_TIMEOUT;
  while (result == VK_TIMEOUT && batch->commands.context.device.info.kind != BERTH_SOFTWARE &&
         std::chrono::steady_clock::now() < end)
    result = batch->wait(0);
  if (result == VK_TIMEOUT) result = batch->wait(timeout_ns);
  if (result == VK_TIMEOUT) throw sdk::timed_out();
  check(result, "vkWaitForFences");
}

} // namespace berth::vulkan
