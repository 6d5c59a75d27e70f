#include "backend.h"

#include <dlfcn.h>

#include <cstdlib>
#include <cstring>

namespace berth::cuda {
namespace {

constexpr uint32_t nvidia = 0x10DE;

bool is_on(const char *variable) {
  const char *const value = secure_getenv(variable);
  return value != nullptr && std::string_view(value) == "1";
}

// Only the second version tells the slices of a partitioned GPU apart, and a driver may lack it.
std::optional<std::array<uint8_t, 16>> read_uuid(CUdevice device) {
  for (const char *name : {"cuDeviceGetUuid_v2", "cuDeviceGetUuid"}) {
    const auto get = reinterpret_cast<CUresult (*)(void *, CUdevice)>(dlsym(RTLD_DEFAULT, name));
    std::array<uint8_t, 16> uuid{};
    if (get != nullptr && get(uuid.data(), device) == CUDA_SUCCESS) return uuid;
  }
  return std::nullopt;
}

Device describe(int ordinal, uint32_t version) {
  Device device;
  check(cuDeviceGet(&device.handle, ordinal), "cuDeviceGet");
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    check(cuDeviceGetAttribute(&value, which, device.handle), "cuDeviceGetAttribute");
    return static_cast<uint32_t>(value);
  };
  std::array<char, 256> name{};
  check(cuDeviceGetName(name.data(), name.size() - 1, device.handle), "cuDeviceGetName");
  size_t memory = 0;
  check(cuDeviceTotalMem(&memory, device.handle), "cuDeviceTotalMem");

  device.name = name.data();
  device.driver = concat("CUDA ", version / 1000, ".", version % 1000 / 10);
  device.uuid = read_uuid(device.handle);
  device.set_pci_address(attribute(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID), attribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
                         attribute(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID), 0);
  device.formats = is_on("CUDA_DISABLE_PTX_JIT") || is_on("CUDA_DISABLE_JIT") ? "cubin" : "cubin ptx";
  device.target = concat("sm_", attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                         attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
  berth_device_info &info = device.info;
  info.kind = attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0 ? BERTH_INTEGRATED_GPU : BERTH_DISCRETE_GPU;
  if (attribute(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) != 0) info.flags |= BERTH_DEVICE_WATCHDOG;
  if (attribute(CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY) != 0)
    info.flags |= BERTH_DEVICE_MAPS_PINNED | (info.kind == BERTH_INTEGRATED_GPU ? BERTH_DEVICE_SHARES_MEMORY : 0);
  info.vendor = nvidia;
  info.api_version = version;
  info.max_group_threads = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  for (int axis = 0; axis < 3; ++axis) {
    info.max_group_size[axis] = attribute(static_cast<CUdevice_attribute>(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis));
    info.max_groups[axis] = attribute(static_cast<CUdevice_attribute>(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis));
  }
  info.max_shared_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  info.memory_bytes = memory;
  return device;
}

} // namespace

Instance::Instance(const berth_instance_options & /*options*/) {
  check(cuInit(0), "cuInit");
  int version = 0, count = 0;
  check(cuDriverGetVersion(&version), "cuDriverGetVersion");
  check(cuDeviceGetCount(&count), "cuDeviceGetCount");
  if (count <= 0) check(CUDA_ERROR_NO_DEVICE, "cuDeviceGetCount, with a count of 0,");
  for (int ordinal = 0; ordinal < count; ++ordinal)
    devices.push_back(describe(ordinal, static_cast<uint32_t>(version)));
}

} // namespace berth::cuda
