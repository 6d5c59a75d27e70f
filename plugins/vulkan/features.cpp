#include "backend.h"

namespace berth::vulkan {
namespace {
constexpr uint32_t never_core = UINT32_MAX;
}

template <class T>
void Features::link(const Device &device, T &features, VkStructureType type, uint32_t core_version,
                    const char *extension) {
  if (device.version < core_version) {
    if (!device.has_extension(extension)) return;
    extensions.push_back(extension);
  }
  features.sType = type;
  features.pNext = std::exchange(chain.pNext, &features);
}

Features::Features(const Device &device) {
  chain.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
  link(device, storage16_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES, VK_API_VERSION_1_1,
       "VK_KHR_16bit_storage");
  link(device, storage8_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES, VK_API_VERSION_1_2,
       "VK_KHR_8bit_storage");
  link(device, small_types_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES, VK_API_VERSION_1_2,
       "VK_KHR_shader_float16_int8");
  link(device, atomic64_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_INT64_FEATURES, VK_API_VERSION_1_2,
       "VK_KHR_shader_atomic_int64");
  link(device, atomic_float_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT, never_core,
       "VK_EXT_shader_atomic_float");
  link(device, subgroup_types_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES,
       VK_API_VERSION_1_2, "VK_KHR_shader_subgroup_extended_types");
  link(device, scalar_layout_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SCALAR_BLOCK_LAYOUT_FEATURES, VK_API_VERSION_1_2,
       "VK_EXT_scalar_block_layout");
  link(device, maintenance4_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_FEATURES, VK_API_VERSION_1_3,
       "VK_KHR_maintenance4");
  if (device.has_extension("VK_KHR_portability_subset"))
    extensions.push_back("VK_KHR_portability_subset"); // It must be.
  if (device.has_extension(VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME))
    extensions.push_back(VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME);
  vkGetPhysicalDeviceFeatures2(device.handle, &chain);

  // The other core features are for graphics, or cost speed.
  const VkPhysicalDeviceFeatures offered = std::exchange(chain.features, {});
  chain.features.shaderFloat64 = offered.shaderFloat64;
  chain.features.shaderInt64 = offered.shaderInt64;
  chain.features.shaderInt16 = offered.shaderInt16;
}

void Features::report(Device &device) const {
  // A capability does not say whether it is used on buffers or on shared memory, so it takes both.
  const VkBool32 add32 = atomic_float_.shaderBufferFloat32AtomicAdd & atomic_float_.shaderSharedFloat32AtomicAdd;
  const VkBool32 add64 = atomic_float_.shaderBufferFloat64AtomicAdd & atomic_float_.shaderSharedFloat64AtomicAdd;
  const std::pair<VkBool32, const char *> table[] = {
      {VK_TRUE, "Shader Matrix SPV_KHR_storage_buffer_storage_class SPV_KHR_16bit_storage"},
      {chain.features.shaderFloat64, "Float64"},
      {chain.features.shaderInt64, "Int64"},
      {chain.features.shaderInt16, "Int16"},
      {small_types_.shaderFloat16, "Float16"},
      {small_types_.shaderInt8, "Int8"},
      {storage16_.storageBuffer16BitAccess, "StorageBuffer16BitAccess"},
      {storage16_.uniformAndStorageBuffer16BitAccess, "UniformAndStorageBuffer16BitAccess"},
      {storage16_.storagePushConstant16, "StoragePushConstant16"},
      {storage8_.storageBuffer8BitAccess, "StorageBuffer8BitAccess SPV_KHR_8bit_storage"},
      {storage8_.uniformAndStorageBuffer8BitAccess, "UniformAndStorageBuffer8BitAccess"},
      {storage8_.storagePushConstant8, "StoragePushConstant8"},
      {atomic64_.shaderBufferInt64Atomics & atomic64_.shaderSharedInt64Atomics, "Int64Atomics"},
      {add32 | add64, "SPV_EXT_shader_atomic_float_add"},
      {add32, "AtomicFloat32AddEXT"},
      {add64, "AtomicFloat64AddEXT"},
      {subgroup_types_.shaderSubgroupExtendedTypes, "SubgroupExtendedTypes"},
      {maintenance4_.maintenance4, "LocalSizeId"},
  };
  for (const auto &[present, names] : table)
    if (present != VK_FALSE) device.add_feature(names);
}

} // namespace berth::vulkan
