#include "driver.h"

#include <unistd.h>

#include <cstring>
#include <sstream>
#include <utility>

Fake &fake() {
  static Fake &state = *new Fake;
  return state;
}

std::vector<CUcontext> &context_stack() {
  thread_local auto *const stack = new std::vector<CUcontext>;
  return *stack;
}

[[gnu::constructor]] static void on_load() { fake(); }

bool is_allocated(uintptr_t address, size_t size) {
  auto found = fake().allocations.upper_bound(address);
  return found != fake().allocations.begin() && (--found, address + size <= found->first + found->second);
}

CUresult call(const char *name, Needs needs, const std::function<int()> &body) {
  Fake &state = fake();
  if (state.started_in != 0 && state.started_in != getpid()) return CUDA_ERROR_NOT_INITIALIZED;
  std::optional<int> code = state.script.enter(name);
  const std::lock_guard lock(state.mutex);
  if (state.has_exited) std::abort();
  const std::string_view function = name;
  if (state.unfinished && function != "cuLaunchKernel" &&
      (!function.starts_with("cuCtx") || function == "cuCtxSynchronize"))
    std::exchange(state.unfinished, {})(INT64_MAX);
  if (code == 700 || code == 719) state.sticky = *code;
  if (const auto all = static_cast<int>(state.script.number("all", state.sticky)); !code && all != 0) code = all;
  if (!code && needs != nothing && state.started_in == 0) code = CUDA_ERROR_NOT_INITIALIZED;
  if (!code && needs == a_context && context_stack().empty()) code = CUDA_ERROR_INVALID_CONTEXT;
  return static_cast<CUresult>(code ? *code : body());
}

CUresult cuInit(unsigned /*flags*/) {
  return call("cuInit", nothing, [] {
    Fake &state = fake();
    if (state.started_in != 0) return CUDA_SUCCESS;
    const char *const visible = std::getenv("CUDA_VISIBLE_DEVICES");
    std::istringstream list(state.script.setting("gpus", "90"));
    int number = 0;
    for (std::string sm; std::getline(list, sm, ','); ++number)
      if (visible == nullptr || std::strchr(visible, '0' + number) != nullptr)
        state.devices.push_back({{std::stoi(sm), number}});
    if (state.devices.empty()) return CUDA_ERROR_NO_DEVICE;
    state.started_in = getpid();
    std::atexit([] { fake().mutex.lock(), fake().has_exited = true, fake().mutex.unlock(); });
    return CUDA_SUCCESS;
  });
}

CUresult cuDriverGetVersion(int *version) {
  return call("cuDriverGetVersion", nothing,
              [&] { return *version = static_cast<int>(fake().script.number("version", 99000)), 0; });
}

CUresult cuDeviceGetCount(int *count) {
  const bool is_empty = access(fake().script.setting("empty").c_str(), F_OK) == 0;
  return call("cuDeviceGetCount", initialisation,
              [&] { return *count = is_empty ? 0 : static_cast<int>(fake().devices.size()), 0; });
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  return call("cuDeviceGet", initialisation, [&] { return *device = ordinal, 0; });
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  return call("cuDeviceGetName", initialisation,
              [&] { return std::snprintf(name, size, "Fake GPU %d", fake().devices.at(device).gpu.number), 0; });
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice /*device*/) {
  return call("cuDeviceTotalMem", initialisation,
              [&] { return *bytes = fake().script.number("memory", 12L << 30), 0; });
}

// The older entry point alone, as in a driver before 11.4. The fake loaders give their GPU the first one's UUID.
extern "C" CUresult old_uuid(CUuuid *uuid, CUdevice device) __asm__("cuDeviceGetUuid");
CUresult old_uuid(CUuuid *uuid, CUdevice device) {
  return call("cuDeviceGetUuid", initialisation,
              [&] { return std::memset(uuid, 0xA0 + fake().devices.at(device).gpu.number, sizeof *uuid), 0; });
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice device) {
  return call("cuDeviceGetAttribute", initialisation, [&] {
    const Gpu gpu = fake().devices.at(device).gpu;
    const Script &script = fake().script;
    std::map<int, long> values{{CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, gpu.sm / 10},
                               {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, gpu.sm % 10},
                               {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
                               {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 1024},
                               {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 1024},
                               {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 64},
                               {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, script.number("grid", INT32_MAX)},
                               {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 65535},
                               {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 65535},
                               {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 49152},
                               {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, 1 + gpu.number},
                               {CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, script.number("maps", 1)},
                               {CU_DEVICE_ATTRIBUTE_INTEGRATED, script.number("integrated", 0)},
                               {CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, script.number("watchdog", 0)}};
    return *value = static_cast<int>(values[which]), 0;
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  return call("cuDevicePrimaryCtxRetain", initialisation, [&] { return *context = &fake().devices.at(device), 0; });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice /*device*/) {
  return call("cuDevicePrimaryCtxRelease", initialisation, [] { return 0; });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return call("cuCtxPushCurrent", initialisation, [&] { return context_stack().push_back(context), 0; });
}

// It pops even when it is told to fail, since nothing could be done about that.
CUresult cuCtxPopCurrent(CUcontext *context) {
  const CUresult result = call("cuCtxPopCurrent", a_context, [&] { return *context = context_stack().back(), 0; });
  if (!context_stack().empty()) context_stack().pop_back();
  return result;
}

CUresult cuCtxGetDevice(CUdevice *device) {
  return call("cuCtxGetDevice", a_context,
              [&] { return *device = static_cast<int>(context_stack().back() - fake().devices.data()), 0; });
}

CUresult cuCtxGetCurrent(CUcontext *context) {
  *context = context_stack().empty() ? nullptr : context_stack().back();
  return CUDA_SUCCESS;
}
