#include "backend.h"

#include <atomic>
#include <cstring>

namespace berth::vulkan {
namespace {

// The list that one of the vkEnumerate... functions gives.
template <class T, class Enumerate, class... Args>
std::vector<T> enumerate(const char *call, Enumerate function, Args... args) {
  uint32_t count = 0;
  check(function(args..., &count, nullptr), call);
  std::vector<T> list(count);
  if (const VkResult result = function(args..., &count, list.data()); result != VK_INCOMPLETE) check(result, call);
  list.resize(count);
  return list;
}

std::vector<std::string> names_of(const std::vector<VkExtensionProperties> &extensions) {
  std::vector<std::string> names(extensions.size());
  std::ranges::transform(extensions, names.begin(),
                         [](const VkExtensionProperties &extension) { return std::string(extension.extensionName); });
  return names;
}

sdk::Owner<VkInstance> create_instance() {
  auto application = structure<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
  application.pEngineName = "Berth";
  application.apiVersion = VK_API_VERSION_1_3;
  auto info = structure<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
  info.pApplicationInfo = &application;
  // Without this, drivers that translate to another API stay hidden.
  const char *const portability = VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME;
  const auto offered = enumerate<VkExtensionProperties>("vkEnumerateInstanceExtensionProperties",
                                                        vkEnumerateInstanceExtensionProperties, nullptr);
  if (std::ranges::count(names_of(offered), portability) != 0) {
    info.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
    info.enabledExtensionCount = 1;
    info.ppEnabledExtensionNames = &portability;
  }
  VkInstance instance = nullptr;
  check(vkCreateInstance(&info, nullptr, &instance), "vkCreateInstance");
  // The loader unloads the drivers with its last instance, and their threads and exit handlers may outlive that. So the
  // first instance of the process is kept for good.
  static std::atomic<VkInstance> kept{nullptr};
  if (VkInstance none = nullptr; kept.compare_exchange_strong(none, instance)) return {instance, nullptr};
  return {instance, [](VkInstance owned) { vkDestroyInstance(owned, nullptr); }};
}

std::optional<uint32_t> compute_family(VkPhysicalDevice handle) {
  std::array<VkQueueFamilyProperties, 32> families{};
  uint32_t count = families.size();
  vkGetPhysicalDeviceQueueFamilyProperties(handle, &count, families.data());
  for (uint32_t family = 0; family < count; ++family)
    if ((families[family].queueFlags & VK_QUEUE_COMPUTE_BIT) != 0) return family;
  return std::nullopt;
}

void read_limits(Device &device, const VkPhysicalDeviceLimits &limits) {
  berth_device_info &info = device.info;
  info.max_group_threads = limits.maxComputeWorkGroupInvocations;
  std::ranges::copy(limits.maxComputeWorkGroupSize, info.max_group_size);
  std::ranges::copy(limits.maxComputeWorkGroupCount, info.max_groups);
  info.max_shared_bytes = limits.maxComputeSharedMemorySize;
  info.max_arrays = limits.maxPerStageDescriptorStorageBuffers;
  info.max_scalar_bytes = limits.maxPushConstantsSize;
  info.max_binding_bytes = limits.maxStorageBufferRange;
  device.offset_alignment = limits.minStorageBufferOffsetAlignment;
  VkPhysicalDeviceMemoryProperties memory{};
  vkGetPhysicalDeviceMemoryProperties(device.handle, &memory);
  for (uint32_t heap = 0; heap < memory.memoryHeapCount; ++heap)
    if ((memory.memoryHeaps[heap].flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0)
      info.memory_bytes = std::max(info.memory_bytes, memory.memoryHeaps[heap].size);
}

void report_subgroups(Device &device, const VkPhysicalDeviceSubgroupProperties &subgroups,
                      const VkPhysicalDeviceSubgroupSizeControlProperties &sizes) {
  if ((subgroups.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT) == 0) return;
  // In the order of VkSubgroupFeatureFlagBits.
  constexpr std::array operations{"",          "Vote", "Arithmetic", "Ballot", "Shuffle", "ShuffleRelative",
                                  "Clustered", "Quad"};
  for (size_t bit = 0; bit < operations.size(); ++bit)
    if ((subgroups.supportedOperations >> bit & 1) != 0) device.add_feature(concat("GroupNonUniform", operations[bit]));
  // Where the driver may choose among sizes, none can be promised.
  if (sizes.minSubgroupSize == sizes.maxSubgroupSize)
    device.add_feature(concat("SubgroupSize", subgroups.subgroupSize));
}

// What Vulkan 1.1 and extensions add to the basic properties.
void read_details(Device &device) {
  auto all = structure<VkPhysicalDeviceProperties2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2);
  const auto link = [&](auto &properties) { properties.pNext = std::exchange(all.pNext, &properties); };
  auto id = structure<VkPhysicalDeviceIDProperties>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES);
  auto subgroups = structure<VkPhysicalDeviceSubgroupProperties>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES);
  auto sizes = structure<VkPhysicalDeviceSubgroupSizeControlProperties>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES);
  auto allocation =
      structure<VkPhysicalDeviceMaintenance3Properties>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES);
  auto driver = structure<VkPhysicalDeviceDriverProperties>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES);
  auto pci =
      structure<VkPhysicalDevicePCIBusInfoPropertiesEXT>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT);
  auto imports = structure<VkPhysicalDeviceExternalMemoryHostPropertiesEXT>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_MEMORY_HOST_PROPERTIES_EXT);
  link(id);
  link(subgroups);
  link(allocation);
  if (device.version >= VK_API_VERSION_1_3 || device.has_extension("VK_EXT_subgroup_size_control")) link(sizes);
  if (device.version >= VK_API_VERSION_1_2 || device.has_extension("VK_KHR_driver_properties")) link(driver);
  if (device.has_extension("VK_EXT_pci_bus_info")) link(pci);
  if (device.has_extension(VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME)) link(imports);
  vkGetPhysicalDeviceProperties2(device.handle, &all);

  device.driver = concat(driver.driverName, " ", driver.driverInfo, " (", all.properties.driverVersion, ")");
  // A software renderer's UUID is only its version.
  if (device.info.kind != BERTH_SOFTWARE) std::ranges::copy(id.deviceUUID, device.uuid.emplace().begin());
  if (device.has_extension("VK_EXT_pci_bus_info"))
    device.set_pci_address(pci.pciDomain, pci.pciBus, pci.pciDevice, pci.pciFunction);
  device.info.max_allocation_bytes = allocation.maxMemoryAllocationSize;
  device.import_alignment = imports.minImportedHostPointerAlignment;
  report_subgroups(device, subgroups, sizes);
}

std::optional<Device> describe(VkPhysicalDevice handle, uint32_t loader_version) {
  VkPhysicalDeviceProperties properties{};
  vkGetPhysicalDeviceProperties(handle, &properties);
  Device device;
  device.handle = handle;
  device.version = std::min({properties.apiVersion, loader_version, VK_API_VERSION_1_3});
  const std::optional<uint32_t> family = compute_family(handle);
  if (device.version < VK_API_VERSION_1_1 || !family) return std::nullopt;
  device.queue_family = *family;
  device.extensions = names_of(enumerate<VkExtensionProperties>("vkEnumerateDeviceExtensionProperties",
                                                                vkEnumerateDeviceExtensionProperties, handle, nullptr));
  const uint32_t minor = VK_API_VERSION_MINOR(device.version);
  device.name = properties.deviceName;
  device.formats = "spirv";
  device.target = minor == 1 ? "spirv1.3" : minor == 2 ? "spirv1.5" : "spirv1.6";
  device.info.kind = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? BERTH_DISCRETE_GPU
                     : properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU        ? BERTH_SOFTWARE
                                                                                   : BERTH_INTEGRATED_GPU;
  device.info.flags = BERTH_DEVICE_MAPS_PINNED;
  if (device.info.kind != BERTH_SOFTWARE) device.info.flags |= BERTH_DEVICE_WATCHDOG; // Vulkan does not say.
  if (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU || device.info.kind == BERTH_SOFTWARE)
    device.info.flags |= BERTH_DEVICE_SHARES_MEMORY;
  device.info.vendor = properties.vendorID;
  device.info.api_version = 1000 + 10 * minor;
  read_limits(device, properties.limits);
  Features(device).report(device);
  read_details(device);
  return device;
}

} // namespace

Instance::Instance(const berth_instance_options & /*options*/) : handle(create_instance()) {
  uint32_t loader_version = 0;
  check(vkEnumerateInstanceVersion(&loader_version), "vkEnumerateInstanceVersion");
  for (VkPhysicalDevice physical :
       enumerate<VkPhysicalDevice>("vkEnumeratePhysicalDevices", vkEnumeratePhysicalDevices, handle.get())) {
    std::optional<Device> device = describe(physical, loader_version);
    // Two manifests may name one driver.
    const auto is_twin = [&](const Device &other) {
      return other.name == device->name && other.driver == device->driver && other.uuid == device->uuid &&
             other.pci_address == device->pci_address;
    };
    if (device && std::ranges::none_of(devices, is_twin)) devices.push_back(std::move(*device));
  }
  if (devices.empty())
    throw Error(BERTH_ERROR_ABSENT, "no device with Vulkan 1.1 and a compute queue is visible",
                "check the driver with vulkaninfo");
}

} // namespace berth::vulkan
