#include "backend.h"

namespace berth::opencl {
namespace {

struct Meaning {
  cl_int result;
  berth_status code;
  const char *cause;
  const char *remedy = "";
};

constexpr cl_int no_platform = -1001;
constexpr const char *mend_kernel = "check the kernel's indexes with `berth verify`";

constexpr Meaning meanings[] = {
    {no_platform, BERTH_ERROR_ABSENT, "no OpenCL driver is installed, or none sees a device",
     "install your GPU's OpenCL driver, and check it with clinfo"},
    {CL_DEVICE_NOT_AVAILABLE, BERTH_ERROR_DEVICE_LOST, "the device is busy or not available",
     "wait for the process that has it"},
    {CL_COMPILER_NOT_AVAILABLE, BERTH_ERROR_INCOMPATIBLE, "the driver has no compiler"},
    {CL_MEM_OBJECT_ALLOCATION_FAILURE, BERTH_ERROR_OUT_OF_MEMORY, "the device is out of memory"},
    {CL_OUT_OF_RESOURCES, BERTH_ERROR_OUT_OF_MEMORY, "the device is out of resources"},
    {CL_OUT_OF_HOST_MEMORY, BERTH_ERROR_OUT_OF_MEMORY, "the driver is out of host memory"},
    {CL_INVALID_BUFFER_SIZE, BERTH_ERROR_OUT_OF_MEMORY, "the device cannot allocate so much at once"},
    {CL_INVALID_KERNEL_NAME, BERTH_ERROR_INCOMPATIBLE, "the image has no such entry point"},
    {CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, BERTH_ERROR_DEVICE_LOST, "an earlier command failed"},
    // NVIDIA's driver gives these two once a kernel has faulted.
    {CL_INVALID_COMMAND_QUEUE, BERTH_ERROR_KERNEL_FAULT, "the queue is broken, as after an illegal access",
     mend_kernel},
    {-9999, BERTH_ERROR_KERNEL_FAULT, "a kernel used an illegal address", mend_kernel},
};

} // namespace

void check(cl_int result, const char *call) {
  if (result == CL_SUCCESS) return;
  const Meaning *const found = std::ranges::find(meanings, result, &Meaning::result);
  const Meaning meaning =
      found != std::end(meanings) ? *found : Meaning{result, BERTH_ERROR_DRIVER, "the driver failed"};
  throw Error(meaning.code, concat(meaning.cause, " (", call, " gave ", result, ")"), meaning.remedy);
}

} // namespace berth::opencl
