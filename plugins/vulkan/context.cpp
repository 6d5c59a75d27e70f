#include "backend.h"

namespace berth::vulkan {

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

} // namespace berth::vulkan
