#include "backend.h"

namespace berth::vulkan {

Batch::Batch(Context &context)
    : commands(context, VK_COMMAND_BUFFER_LEVEL_PRIMARY),
      fence_(context.make("vkCreateFence", vkCreateFence, vkDestroyFence,
                          structure<VkFenceCreateInfo>(VK_STRUCTURE_TYPE_FENCE_CREATE_INFO))) {}

Batch::~Batch() { wait(BERTH_WAIT_FOREVER); }

void Batch::begin() {
  VkFence fence = fence_.get();
  check(vkResetFences(commands.context.handle.get(), 1, &fence), "vkResetFences");
  commands.begin(VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
}

void Batch::execute(std::shared_ptr<Commands> recorded) {
  vkCmdExecuteCommands(commands.next(), 1, &executed_.emplace_back(std::move(recorded))->handle);
}

void Batch::submit() {
  commands.barrier(VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
  check(vkEndCommandBuffer(commands.handle), "vkEndCommandBuffer");
  auto info = structure<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
  info.commandBufferCount = 1;
  info.pCommandBuffers = &commands.handle;
  const std::lock_guard lock(commands.context.submitting);
  check(vkQueueSubmit(commands.context.queue, 1, &info, fence_.get()), "vkQueueSubmit");
  running_ = true;
}

VkResult Batch::wait(uint64_t timeout_ns) {
  if (!running_) return VK_SUCCESS;
  VkFence fence = fence_.get();
  const VkResult result = vkWaitForFences(commands.context.handle.get(), 1, &fence, VK_TRUE, timeout_ns);
  running_ = result != VK_SUCCESS;
  if (!running_) executed_.clear();
  return result;
}

} // namespace berth::vulkan
