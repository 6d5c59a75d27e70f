#include "backend.h"

namespace berth::vulkan {

void check(VkResult result, const char *call) {
  const auto fail = [&](berth_status code, const char *cause, const char *remedy = "") {
    throw Error(code, concat(cause, " (", call, " gave ", static_cast<int>(result), ")"), remedy);
  };
  switch (result) {
  case VK_SUCCESS: return;
  case VK_ERROR_OUT_OF_HOST_MEMORY: return fail(BERTH_ERROR_OUT_OF_MEMORY, "the driver is out of host memory");
  case VK_ERROR_OUT_OF_DEVICE_MEMORY:
  case VK_ERROR_TOO_MANY_OBJECTS: return fail(BERTH_ERROR_OUT_OF_MEMORY, "the device is out of memory");
  case VK_ERROR_DEVICE_LOST: return fail(BERTH_ERROR_DEVICE_LOST, "the device was lost");
  case VK_ERROR_INCOMPATIBLE_DRIVER:
    return fail(BERTH_ERROR_ABSENT, "no Vulkan driver is installed, or none that loads",
                "install your GPU's Vulkan driver, and check it with vulkaninfo");
  case VK_ERROR_INITIALIZATION_FAILED:
    return fail(BERTH_ERROR_ABSENT, "the driver found no device that it can start",
                "check it with vulkaninfo, and that this user may open /dev/dri/render* or /dev/nvidia*");
  default: return fail(BERTH_ERROR_DRIVER, "the driver failed");
  }
}

} // namespace berth::vulkan
