// A libvulkan.so.1 over the real one, scripted by FAKE_VULKAN. Its settings:
//   gpu=VENDOR (the device is a discrete GPU, with the fake CUDA's UUID)  integrated=1  groups=N  range=BYTES
//   hide=storage, hide=fp64 or hide=atomics
#include "../shim.h"

#include <vulkan/vulkan.h>

#include <cstring>

Script &script() {
  static Script &state = *new Script("FAKE_VULKAN");
  return state;
}

namespace {

template <class T> T *find(Word chain, VkStructureType type) {
  auto *link = reinterpret_cast<VkBaseOutStructure *>(chain);
  while (link != nullptr && link->sType != type) link = link->pNext;
  return reinterpret_cast<T *>(link);
}

void amend_properties(VkPhysicalDeviceProperties &properties) {
  VkPhysicalDeviceLimits &limits = properties.limits;
  for (uint32_t &groups : limits.maxComputeWorkGroupCount) groups = script().number("groups", groups);
  limits.maxStorageBufferRange = script().number("range", limits.maxStorageBufferRange);
  if (script().number("gpu", 0) == 0) return;
  properties.vendorID = script().number("gpu", 0);
  properties.deviceType = script().number("integrated", 0) != 0 ? VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU
                                                                : VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
}

void amend_features(Word chain) {
  const std::string hidden = script().setting("hide");
  if (hidden == "fp64") reinterpret_cast<VkPhysicalDeviceFeatures2 *>(chain)->features.shaderFloat64 = VK_FALSE;
  if (hidden == "storage")
    find<VkPhysicalDevice16BitStorageFeatures>(chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES)
        ->storageBuffer16BitAccess = VK_FALSE;
  auto *const atomics = find<VkPhysicalDeviceShaderAtomicFloatFeaturesEXT>(
      chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT);
  if (hidden == "atomics" && atomics != nullptr) atomics->shaderBufferFloat32AtomicAdd = VK_FALSE;
}

} // namespace

Word amend(std::string_view name, const Words &args, Word result) {
  if (name == "vkGetPhysicalDeviceProperties")
    amend_properties(*reinterpret_cast<VkPhysicalDeviceProperties *>(args[1]));
  if (name == "vkGetPhysicalDeviceFeatures2") amend_features(args[1]);
  if (name == "vkGetPhysicalDeviceProperties2")
    std::memset(
        find<VkPhysicalDeviceIDProperties>(args[1], VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES)->deviceUUID, 0xA0,
        VK_UUID_SIZE);
  if (name == "vkCmdDispatch") Script::trace("groups " + std::to_string(static_cast<uint32_t>(args[1])));
  return result;
}

// A failed wait still lets the work end, as on a lost device.
SHIM(vkWaitForFences, if (const auto code = script().enter("vkWaitForFences")) return forward("vkWaitForFences", args),
     *code)

// clang-format off
RETURNS_CODE(vkEnumerateInstanceExtensionProperties) RETURNS_CODE(vkCreateInstance) RETURNS_CODE(vkEnumerateInstanceVersion)
RETURNS_CODE(vkEnumeratePhysicalDevices) RETURNS_CODE(vkEnumerateDeviceExtensionProperties) RETURNS_CODE(vkCreateDevice)
RETURNS_CODE(vkCreateBuffer) RETURNS_CODE(vkAllocateMemory) RETURNS_CODE(vkBindBufferMemory) RETURNS_CODE(vkMapMemory)
RETURNS_CODE(vkCreateDescriptorSetLayout) RETURNS_CODE(vkCreatePipelineLayout) RETURNS_CODE(vkCreatePipelineCache)
RETURNS_CODE(vkCreateShaderModule) RETURNS_CODE(vkCreateComputePipelines) RETURNS_CODE(vkGetPipelineCacheData)
RETURNS_CODE(vkCreateCommandPool) RETURNS_CODE(vkAllocateCommandBuffers) RETURNS_CODE(vkCreateFence) RETURNS_CODE(vkResetFences)
RETURNS_CODE(vkResetCommandPool) RETURNS_CODE(vkBeginCommandBuffer) RETURNS_CODE(vkCreateDescriptorPool)
RETURNS_CODE(vkAllocateDescriptorSets) RETURNS_CODE(vkEndCommandBuffer) RETURNS_CODE(vkQueueSubmit)
PASSES(vkGetPhysicalDeviceProperties) PASSES(vkGetPhysicalDeviceProperties2) PASSES(vkGetPhysicalDeviceFeatures2)
PASSES(vkGetPhysicalDeviceMemoryProperties) PASSES(vkGetPhysicalDeviceQueueFamilyProperties) PASSES(vkGetDeviceQueue)
PASSES(vkGetBufferMemoryRequirements) PASSES(vkResetDescriptorPool) PASSES(vkUpdateDescriptorSets) PASSES(vkCmdPipelineBarrier)
PASSES(vkCmdCopyBuffer) PASSES(vkCmdBindPipeline) PASSES(vkCmdBindDescriptorSets) PASSES(vkCmdPushConstants) PASSES(vkCmdDispatch)
PASSES(vkDestroyInstance) PASSES(vkDestroyDevice) PASSES(vkDestroyBuffer) PASSES(vkFreeMemory) PASSES(vkDestroyDescriptorSetLayout)
PASSES(vkDestroyPipelineLayout) PASSES(vkDestroyPipelineCache) PASSES(vkDestroyShaderModule) PASSES(vkDestroyPipeline)
PASSES(vkGetDeviceProcAddr) PASSES(vkCmdExecuteCommands) PASSES(vkDestroyCommandPool) PASSES(vkDestroyFence) PASSES(vkDestroyDescriptorPool)
