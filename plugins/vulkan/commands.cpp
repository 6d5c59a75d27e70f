#include "backend.h"

#include <cstring>
#include <span>

namespace berth::vulkan {
namespace {

constexpr VkPipelineStageFlags our_stages = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkAccessFlags our_writes = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
constexpr uint32_t descriptors_per_pool = 256;

} // namespace

void Dispatch::pack(const Program &with, const berth_launch &launch) {
  program = &with;
  std::ranges::copy(launch.groups, groups.begin());
  arrays.clear();
  scalars.assign(8 * size_t{launch.arg_count}, 0);
  uint32_t scalar_bytes = 0;
  for (const berth_launch_arg &arg : std::span(launch.args, launch.arg_count)) {
    if (arg.role == BERTH_SCALAR) {
      std::memcpy(&scalars[berth_place_scalar(arg.type, &scalar_bytes)], arg.value.bytes, arg.size);
    } else {
      const Memory &memory = sdk::object<Memory>(arg.value.memory);
      arrays.push_back({memory.buffer.get(), memory.start + arg.offset, arg.size});
    }
  }
  scalars.resize(scalar_bytes);
}

Commands::Commands(Context &context, VkCommandBufferLevel level) : context(context) {
  auto pool = structure<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
  pool.queueFamilyIndex = context.device.queue_family;
  pool_ = context.make("vkCreateCommandPool", vkCreateCommandPool, vkDestroyCommandPool, pool);
  const VkCommandBufferAllocateInfo request{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_.get(), level,
                                            1};
  check(vkAllocateCommandBuffers(context.handle.get(), &request, &handle), "vkAllocateCommandBuffers");
}

void Commands::begin(VkCommandBufferUsageFlags usage) {
  VkDevice device = context.handle.get();
  check(vkResetCommandPool(device, pool_.get(), 0), "vkResetCommandPool");
  for (; pools_used_ > 0; --pools_used_) vkResetDescriptorPool(device, descriptor_pools_[pools_used_ - 1].get(), 0);
  descriptors_left_ = 0;
  follows_dispatch_ = false;
  const auto inherited = structure<VkCommandBufferInheritanceInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO);
  const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr, usage, &inherited};
  check(vkBeginCommandBuffer(handle, &info), "vkBeginCommandBuffer");
}

void Commands::barrier(VkPipelineStageFlags stages, VkAccessFlags access) const {
  const VkMemoryBarrier all{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, our_writes, access};
  vkCmdPipelineBarrier(handle, our_stages, stages, 0, 1, &all, 0, nullptr, 0, nullptr);
}

VkCommandBuffer Commands::next() {
  barrier(our_stages, our_writes | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT);
  follows_dispatch_ = false;
  return handle;
}

void Commands::add(const Dispatch &dispatch) {
  const Program &program = *dispatch.program;
  // The barrier before the last dispatch has dealt with any copy.
  constexpr VkMemoryBarrier between{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_SHADER_WRITE_BIT,
                                    VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT};
  constexpr VkPipelineStageFlags compute = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
  if (follows_dispatch_) vkCmdPipelineBarrier(handle, compute, compute, 0, 1, &between, 0, nullptr, 0, nullptr);
  else next();
  follows_dispatch_ = true;
  vkCmdBindPipeline(handle, VK_PIPELINE_BIND_POINT_COMPUTE, program.pipeline.get());
  if (!dispatch.arrays.empty()) {
    // One write runs on through the consecutive bindings.
    auto write = structure<VkWriteDescriptorSet>(VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET);
    write.descriptorCount = static_cast<uint32_t>(dispatch.arrays.size());
    write.dstSet = allocate_set(program.set_layout.get(), write.descriptorCount);
    write.descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    write.pBufferInfo = dispatch.arrays.data();
    vkUpdateDescriptorSets(context.handle.get(), 1, &write, 0, nullptr);
    vkCmdBindDescriptorSets(handle, VK_PIPELINE_BIND_POINT_COMPUTE, program.layout.get(), 0, 1, &write.dstSet, 0,
                            nullptr);
  }
  if (!dispatch.scalars.empty())
    vkCmdPushConstants(handle, program.layout.get(), VK_SHADER_STAGE_COMPUTE_BIT, 0,
                       static_cast<uint32_t>(dispatch.scalars.size()), dispatch.scalars.data());
  vkCmdDispatch(handle, dispatch.groups[0], dispatch.groups[1], dispatch.groups[2]);
}

VkDescriptorSet Commands::allocate_set(VkDescriptorSetLayout layout, uint32_t arrays) {
  if (descriptors_left_ < arrays) {
    if (pools_used_ == descriptor_pools_.size()) {
      const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, descriptors_per_pool};
      const VkDescriptorPoolCreateInfo pool{
          VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, descriptors_per_pool, 1, &size};
      descriptor_pools_.push_back(
          context.make("vkCreateDescriptorPool", vkCreateDescriptorPool, vkDestroyDescriptorPool, pool));
    }
    ++pools_used_;
    descriptors_left_ = descriptors_per_pool;
  }
  descriptors_left_ -= arrays;
  const VkDescriptorSetAllocateInfo request{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                            descriptor_pools_[pools_used_ - 1].get(), 1, &layout};
  VkDescriptorSet set = VK_NULL_HANDLE;
  check(vkAllocateDescriptorSets(context.handle.get(), &request, &set), "vkAllocateDescriptorSets");
  return set;
}

} // namespace berth::vulkan
