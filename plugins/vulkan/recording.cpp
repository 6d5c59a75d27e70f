#include "backend.h"

namespace berth::vulkan {

void Recording::set_launch(uint32_t index, Program &program, const berth_launch &launch) {
  (index < dispatches_.size() ? dispatches_[index] : dispatches_.emplace_back()).pack(program, launch);
  current_ = nullptr;
}

void Recording::replay() {
  if (current_ == nullptr) {
    const auto free = std::ranges::find(versions_, 1, &std::shared_ptr<Commands>::use_count);
    const std::shared_ptr<Commands> &commands =
        free != versions_.end()
            ? *free
            : versions_.emplace_back(std::make_shared<Commands>(queue_.context, VK_COMMAND_BUFFER_LEVEL_SECONDARY));
    commands->begin(VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    for (const Dispatch &dispatch : dispatches_) commands->add(dispatch);
    check(vkEndCommandBuffer(commands->handle), "vkEndCommandBuffer");
    current_ = commands;
  }
  queue_.open_batch().execute(current_);
}

} // namespace berth::vulkan
