#include "backend.h"

namespace berth::vulkan {
namespace {

constexpr VkPipelineStageFlags our_stages = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkAccessFlags our_writes = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
constexpr uint32_t descriptors_per_pool = 256;

} // namespace

Batch::Batch(Context &context) : context_(context) {
  auto pool = structure<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
  pool.queueFamilyIndex = context.device.queue_family;
  pool_ = context.make("vkCreateCommandPool", vkCreateCommandPool, vkDestroyCommandPool, pool);
  auto request = structure<VkCommandBufferAllocateInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
  request.commandPool = pool_.get();
  request.commandBufferCount = 1;
  check(vkAllocateCommandBuffers(context.handle.get(), &request, &commands_), "vkAllocateCommandBuffers");
  fence_ = context.make("vkCreateFence", vkCreateFence, vkDestroyFence,
                        structure<VkFenceCreateInfo>(VK_STRUCTURE_TYPE_FENCE_CREATE_INFO));
}

Batch::~Batch() { wait(BERTH_WAIT_FOREVER); }

void Batch::begin() {
  VkDevice device = context_.handle.get();
  VkFence fence = fence_.get();
  check(vkResetFences(device, 1, &fence), "vkResetFences");
  check(vkResetCommandPool(device, pool_.get(), 0), "vkResetCommandPool");
  for (; pools_used_ > 0; --pools_used_) vkResetDescriptorPool(device, descriptor_pools_[pools_used_ - 1].get(), 0);
  descriptors_left_ = 0;
  auto info = structure<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
  info.flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
  check(vkBeginCommandBuffer(commands_, &info), "vkBeginCommandBuffer");
}

void Batch::barrier(VkPipelineStageFlags stages, VkAccessFlags access) {
  const VkMemoryBarrier all{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, our_writes, access};
  vkCmdPipelineBarrier(commands_, our_stages, stages, 0, 1, &all, 0, nullptr, 0, nullptr);
}

VkCommandBuffer Batch::next_command() {
  barrier(our_stages, our_writes | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT);
  return commands_;
}

VkDescriptorSet Batch::allocate_set(VkDescriptorSetLayout layout, uint32_t arrays) {
  if (descriptors_left_ < arrays) {
    if (pools_used_ == descriptor_pools_.size()) {
      const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, descriptors_per_pool};
      const VkDescriptorPoolCreateInfo pool{
          VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, descriptors_per_pool, 1, &size};
      descriptor_pools_.push_back(
          context_.make("vkCreateDescriptorPool", vkCreateDescriptorPool, vkDestroyDescriptorPool, pool));
    }
    ++pools_used_;
    descriptors_left_ = descriptors_per_pool;
  }
  descriptors_left_ -= arrays;
  const VkDescriptorSetAllocateInfo request{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                            descriptor_pools_[pools_used_ - 1].get(), 1, &layout};
  VkDescriptorSet set = VK_NULL_HANDLE;
  check(vkAllocateDescriptorSets(context_.handle.get(), &request, &set), "vkAllocateDescriptorSets");
  return set;
}

void Batch::submit() {
  barrier(VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
  check(vkEndCommandBuffer(commands_), "vkEndCommandBuffer");
  auto info = structure<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
  info.commandBufferCount = 1;
  info.pCommandBuffers = &commands_;
  const std::lock_guard lock(context_.submitting);
  check(vkQueueSubmit(context_.queue, 1, &info, fence_.get()), "vkQueueSubmit");
  running_ = true;
}

VkResult Batch::wait(uint64_t timeout_ns) {
  if (!running_) return VK_SUCCESS;
  VkFence fence = fence_.get();
  const VkResult result = vkWaitForFences(context_.handle.get(), 1, &fence, VK_TRUE, timeout_ns);
  running_ = result != VK_SUCCESS;
  return result;
}

} // namespace berth::vulkan
