// The texts are our own because the toolkit's stub fails cuGetErrorString too, and leaves its output unwritten.
#include "backend.h"

#include <dlfcn.h>

#include <cstdlib>

namespace berth::cuda {
namespace {

struct Meaning {
  int result;
  berth_status code;
  const char *cause;
  const char *remedy = "";
};

constexpr const char *update = "update the NVIDIA driver";
constexpr const char *mend_kernel = "check the kernel's indexes with `berth verify`";

constexpr Meaning meanings[] = {
    {1, BERTH_ERROR_DRIVER, "the driver refused an argument"},
    {2, BERTH_ERROR_OUT_OF_MEMORY, "the GPU is out of memory"},
    {3, BERTH_ERROR_DEVICE_LOST, "the driver is not initialised, as after a fork", "fork before CUDA is first used"},
    {4, BERTH_ERROR_DEVICE_LOST, "the driver is shutting down"},
    {34, BERTH_ERROR_ABSENT, "libcuda is the CUDA toolkit's stub, not a driver",
     "take the stubs folder out of LD_LIBRARY_PATH, and install the NVIDIA driver"},
    {35, BERTH_ERROR_DRIVER, "the driver's version is too old", update},
    {36, BERTH_ERROR_DRIVER, "the call needs a newer driver version", update},
    {46, BERTH_ERROR_DEVICE_LOST, "the GPU is busy: it is in exclusive or prohibited compute mode",
     "wait for the process that has it, or see `nvidia-smi -q -d COMPUTE`"},
    {100, BERTH_ERROR_ABSENT, "no GPU is visible", "see whether nvidia-smi lists one; in a container, pass the GPU in"},
    {200, BERTH_ERROR_INCOMPATIBLE, "the image is not valid"},
    {209, BERTH_ERROR_INCOMPATIBLE, "the image has no code for this architecture"},
    {214, BERTH_ERROR_DEVICE_LOST, "the GPU's memory had an uncorrectable error"},
    {218, BERTH_ERROR_INCOMPATIBLE, "the PTX does not compile"},
    {220, BERTH_ERROR_DEVICE_LOST, "NVLink had an uncorrectable error"},
    {221, BERTH_ERROR_INCOMPATIBLE, "the driver's PTX compiler is missing", "install libnvidia-ptxjitcompiler"},
    {222, BERTH_ERROR_INCOMPATIBLE, "the PTX is newer than the driver", update},
    {223, BERTH_ERROR_INCOMPATIBLE, "compiling PTX is turned off", "unset CUDA_DISABLE_PTX_JIT, or add a cubin"},
    {226, BERTH_ERROR_DEVICE_LOST, "the GPU contained an error, and the process cannot use it again"},
    {304, BERTH_ERROR_DRIVER, "the operating system refused the driver, perhaps for lack of permission",
     "give this user access to /dev/nvidia*"},
    {500, BERTH_ERROR_INCOMPATIBLE, "the image has no such entry point"},
    {700, BERTH_ERROR_KERNEL_FAULT, "a kernel used an illegal address", mend_kernel},
    {701, BERTH_ERROR_DRIVER, "the kernel needs too many registers for its group"},
    {702, BERTH_ERROR_DEVICE_LOST, "the display's watchdog ended a kernel"},
    {710, BERTH_ERROR_KERNEL_FAULT, "a kernel's device-side assert failed"},
    {714, BERTH_ERROR_KERNEL_FAULT, "a kernel overran its stack"},
    {715, BERTH_ERROR_KERNEL_FAULT, "a kernel ran an illegal instruction"},
    {716, BERTH_ERROR_KERNEL_FAULT, "a kernel used a misaligned address", mend_kernel},
    {717, BERTH_ERROR_KERNEL_FAULT, "a kernel used an address of the wrong space", mend_kernel},
    {718, BERTH_ERROR_KERNEL_FAULT, "a kernel jumped to an invalid address"},
    {719, BERTH_ERROR_KERNEL_FAULT, "a kernel raised an exception", mend_kernel},
    {721, BERTH_ERROR_KERNEL_FAULT, "a kernel did not free its tensor memory"},
    {800, BERTH_ERROR_DRIVER, "this process has no permission to use the GPU", "give this user access to /dev/nvidia*"},
    {802, BERTH_ERROR_DRIVER, "a daemon that the GPU needs is not running", "start nvidia-fabricmanager"},
    {803, BERTH_ERROR_DRIVER, "version mismatch: libcuda and the kernel module are from different drivers",
     "reboot to finish a driver update"},
    {804, BERTH_ERROR_DRIVER,
     "version mismatch: a forward-compatibility libcuda is on hardware that it does not support",
     "take the compat folder out of LD_LIBRARY_PATH"},
    {805, BERTH_ERROR_DRIVER, "the MPS daemon cannot be reached", "start nvidia-cuda-mps-control"},
    {810, BERTH_ERROR_DEVICE_LOST, "the MPS server ended this client"},
    {911, BERTH_ERROR_DEVICE_LOST, "a device outside the GPU failed"},
    {999, BERTH_ERROR_DEVICE_LOST, "the driver failed without saying why",
     "after a suspend, reload the nvidia_uvm module"},
};

// What would let the user act on the result.
std::string circumstances(CUresult result) {
  Dl_info library{};
  if (result == CUDA_ERROR_STUB_LIBRARY && dladdr(reinterpret_cast<void *>(&cuInit), &library) != 0)
    return library.dli_fname;
  const char *const visible = secure_getenv("CUDA_VISIBLE_DEVICES");
  return result == CUDA_ERROR_NO_DEVICE && visible != nullptr ? concat("CUDA_VISIBLE_DEVICES is \"", visible, "\"")
                                                              : "";
}

} // namespace

void fail(CUresult result, const char *call, std::string_view detail) {
  const int number = result;
  const Meaning *const found = std::ranges::find(meanings, number, &Meaning::result);
  Meaning meaning = found != std::end(meanings) ? *found : Meaning{number, BERTH_ERROR_DRIVER, "the driver failed"};
  const std::string more = concat(circumstances(result), detail);
  if (result == CUDA_ERROR_NO_DEVICE && !more.empty())
    meaning.remedy = "unset CUDA_VISIBLE_DEVICES, or name a GPU in it";
  throw Error(meaning.code, concat(meaning.cause, more.empty() ? "" : ": ", more, " (", call, " gave ", number, ")"),
              meaning.remedy);
}

} // namespace berth::cuda
