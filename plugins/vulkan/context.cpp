#include "backend.h"

namespace berth::vulkan {
namespace {

// Drivers list their memory types best first.
uint32_t memory_type(const VkPhysicalDeviceMemoryProperties &memory, uint32_t allowed, bool pinned) {
  constexpr VkMemoryPropertyFlags mappable = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  // The host reads uncached memory many times more slowly.
  const VkMemoryPropertyFlags best = pinned ? mappable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT
                                            : VkMemoryPropertyFlags{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};
  for (const VkMemoryPropertyFlags wanted : {best, best & mappable})
    for (uint32_t type = 0; type < memory.memoryTypeCount; ++type)
      if ((allowed >> type & 1) != 0 && (memory.memoryTypes[type].propertyFlags & wanted) == wanted) return type;
  throw Error(BERTH_ERROR_DRIVER, "the device has no memory that can hold a buffer");
}

} // namespace

Context::Context(Instance &instance, uint32_t index) : device(instance.devices.at(index)) {
  const float priority = 1;
  auto queues = structure<VkDeviceQueueCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO);
  queues.queueFamilyIndex = device.queue_family;
  queues.queueCount = 1;
  queues.pQueuePriorities = &priority;
  const Features features(device);
  auto info = structure<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
  info.pNext = &features.chain;
  info.queueCreateInfoCount = 1;
  info.pQueueCreateInfos = &queues;
  info.enabledExtensionCount = static_cast<uint32_t>(features.extensions.size());
  info.ppEnabledExtensionNames = features.extensions.data();
  VkDevice created = nullptr;
  check(vkCreateDevice(device.handle, &info, nullptr, &created), "vkCreateDevice");
  handle = {created, [](VkDevice owned) { vkDestroyDevice(owned, nullptr); }};
  vkGetDeviceQueue(created, device.queue_family, 0, &queue);
  vkGetPhysicalDeviceMemoryProperties(device.handle, &memory);
}

Memory::Memory(Context &context, uint32_t kind, uint64_t size) {
  VkDevice device = context.handle.get();
  auto info = structure<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
  info.size = size;
  info.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
  buffer = context.make("vkCreateBuffer", vkCreateBuffer, vkDestroyBuffer, info);

  VkMemoryRequirements needs{};
  vkGetBufferMemoryRequirements(device, buffer.get(), &needs);
  auto request = structure<VkMemoryAllocateInfo>(VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO);
  request.allocationSize = needs.size;
  request.memoryTypeIndex = memory_type(context.memory, needs.memoryTypeBits, kind == BERTH_MEMORY_PINNED);
  allocation = context.make("vkAllocateMemory", vkAllocateMemory, vkFreeMemory, request);
  check(vkBindBufferMemory(device, buffer.get(), allocation.get(), 0), "vkBindBufferMemory");
  if (kind == BERTH_MEMORY_PINNED)
    check(vkMapMemory(device, allocation.get(), 0, VK_WHOLE_SIZE, 0, &mapping), "vkMapMemory");
}

} // namespace berth::vulkan
