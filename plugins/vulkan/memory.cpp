#include "backend.h"

namespace berth::vulkan {
namespace {

constexpr VkMemoryPropertyFlags mappable = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
constexpr auto host_allocation = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;

// Drivers list their memory types best first.
uint32_t memory_type(const VkPhysicalDeviceMemoryProperties &memory, uint32_t allowed, bool pinned) {
  // The host reads uncached memory many times more slowly.
  const VkMemoryPropertyFlags best = pinned ? mappable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT
                                            : VkMemoryPropertyFlags{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};
  for (const VkMemoryPropertyFlags wanted : {best, best & mappable})
    for (uint32_t type = 0; type < memory.memoryTypeCount; ++type)
      if ((allowed >> type & 1) != 0 && (memory.memoryTypes[type].propertyFlags & wanted) == wanted) return type;
  throw Error(BERTH_ERROR_DRIVER, "the device has no memory that can hold a buffer");
}

VkMemoryRequirements make_buffer(Memory &memory, const Context &context, uint64_t size, const void *more) {
  auto info = structure<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
  info.pNext = more;
  info.size = size;
  info.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
  memory.buffer = context.make("vkCreateBuffer", vkCreateBuffer, vkDestroyBuffer, info);
  VkMemoryRequirements needs{};
  vkGetBufferMemoryRequirements(context.handle.get(), memory.buffer.get(), &needs);
  return needs;
}

void back_buffer(Memory &memory, const Context &context, const VkMemoryRequirements &needs, bool pinned,
                 const void *more) {
  const VkMemoryAllocateInfo request{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, more, needs.size,
                                     memory_type(context.memory, needs.memoryTypeBits, pinned)};
  const auto allocate = [is_import = more != nullptr](auto... args) {
    const VkResult result = vkAllocateMemory(args...);
    // NVIDIA's driver 580 refuses pages as if it were out of memory.
    if (is_import && (result == VK_ERROR_INVALID_EXTERNAL_HANDLE || result == VK_ERROR_OUT_OF_DEVICE_MEMORY))
      throw Error(BERTH_ERROR_INCOMPATIBLE, "it cannot be imported");
    return result;
  };
  memory.allocation = context.make("vkAllocateMemory", allocate, vkFreeMemory, request);
  check(vkBindBufferMemory(context.handle.get(), memory.buffer.get(), memory.allocation.get(), 0),
        "vkBindBufferMemory");
}

} // namespace

Memory::Memory(Context &context, uint32_t kind, uint64_t size) {
  back_buffer(*this, context, make_buffer(*this, context, size, nullptr), kind == BERTH_MEMORY_PINNED, nullptr);
  if (kind == BERTH_MEMORY_PINNED)
    check(vkMapMemory(context.handle.get(), allocation.get(), 0, VK_WHOLE_SIZE, 0, &mapping), "vkMapMemory");
}

Memory::Memory(Context &context, void *host, uint64_t size, berth_role role) : mapping(host) {
  // Once NVIDIA's driver 580 has refused read-only pages, that device's later allocations fail too.
  if (role == BERTH_IN && (context.device.info.flags & BERTH_DEVICE_SHARES_MEMORY) == 0)
    throw Error(BERTH_ERROR_INCOMPATIBLE, "its pages may be read-only");
  VkDevice device = context.handle.get();
  const uint64_t page = context.device.import_alignment;
  if (page == 0) throw Error(BERTH_ERROR_INCOMPATIBLE, "the device lacks " VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME);
  start = reinterpret_cast<uintptr_t>(host) % page;
  size = (start + size + page - 1) / page * page;
  const VkImportMemoryHostPointerInfoEXT pages{VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT, nullptr,
                                               host_allocation, static_cast<char *>(host) - start};
  const auto query = reinterpret_cast<PFN_vkGetMemoryHostPointerPropertiesEXT>(
      vkGetDeviceProcAddr(device, "vkGetMemoryHostPointerPropertiesEXT"));
  auto offered = structure<VkMemoryHostPointerPropertiesEXT>(VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT);
  const VkExternalMemoryBufferCreateInfo external{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, nullptr,
                                                  host_allocation};
  const VkMemoryRequirements needs = make_buffer(*this, context, size, &external);
  if (start % context.device.offset_alignment != 0 || needs.size > size ||
      query(device, host_allocation, pages.pHostPointer, &offered) != VK_SUCCESS ||
      (needs.memoryTypeBits & offered.memoryTypeBits) == 0)
    throw Error(BERTH_ERROR_INCOMPATIBLE, "the device cannot use memory at that address");
  back_buffer(*this, context, {size, page, needs.memoryTypeBits & offered.memoryTypeBits}, true, &pages);
}

} // namespace berth::vulkan
