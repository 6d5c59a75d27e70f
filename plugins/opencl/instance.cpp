#include "backend.h"

namespace berth::opencl {
namespace {

// From cl_khr_device_uuid, cl_khr_pci_bus_info and cl_nv_device_attribute_query, which older headers lack.
constexpr cl_device_info device_uuid = 0x106A, pci_bus_info = 0x410F, kernel_timeout = 0x4005;

template <class T> std::optional<T> query(cl_device_id device, cl_device_info which) {
  T value{};
  return clGetDeviceInfo(device, which, sizeof value, &value, nullptr) == CL_SUCCESS ? std::optional(value)
                                                                                     : std::nullopt;
}

template <class T> T require(cl_device_id device, cl_device_info which) {
  T value{};
  check(clGetDeviceInfo(device, which, sizeof value, &value, nullptr), "clGetDeviceInfo");
  return value;
}

uint32_t narrow(uint64_t value) { return static_cast<uint32_t>(std::min<uint64_t>(value, UINT32_MAX)); }

// "OpenCL 3.0 PoCL" is 3000.
uint32_t api_version(const std::string &text) {
  const auto digit = [&](size_t at) { return at < text.size() ? static_cast<uint32_t>(text[at] - '0') % 10 : 0; };
  return 1000 * digit(7) + 10 * digit(9);
}

void read_limits(Device &device) {
  cl_device_id handle = device.handle;
  berth_device_info &info = device.info;
  info.max_group_threads = narrow(require<size_t>(handle, CL_DEVICE_MAX_WORK_GROUP_SIZE));
  const auto sizes = require<std::array<size_t, 16>>(handle, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  for (size_t axis = 0; axis < 3; ++axis) {
    info.max_group_size[axis] = narrow(sizes[axis]);
    // OpenCL states no limit. These keep the threads of a launch below 2^32, and suit NVIDIA's grid.
    info.max_groups[axis] = axis == 0 ? UINT32_MAX / std::max(info.max_group_threads, 1U) : 65535;
  }
  info.max_shared_bytes = narrow(require<cl_ulong>(handle, CL_DEVICE_LOCAL_MEM_SIZE));
  info.memory_bytes = require<cl_ulong>(handle, CL_DEVICE_GLOBAL_MEM_SIZE);
  info.max_allocation_bytes = require<cl_ulong>(handle, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
}

Device describe(cl_platform_id platform, cl_device_id handle) {
  const auto text = [&](cl_device_info which) { return query_text(clGetDeviceInfo, handle, which); };
  Device device;
  device.platform = platform;
  device.handle = handle;
  device.name = text(CL_DEVICE_NAME);
  device.driver = concat(query_text(clGetPlatformInfo, platform, cl_platform_info{CL_PLATFORM_VERSION}), ", driver ",
                         text(CL_DRIVER_VERSION));
  device.formats = require<cl_bool>(handle, CL_DEVICE_COMPILER_AVAILABLE) != 0 ? "opencl-c" : "";
  device.features = text(CL_DEVICE_EXTENSIONS);
  const auto has = [&](const char *extension) { return device.features.contains(extension); };
  if (!has("cl_khr_fp64") && query<cl_device_fp_config>(handle, CL_DEVICE_DOUBLE_FP_CONFIG).value_or(0) != 0)
    device.add_feature("cl_khr_fp64");
  if (has("cl_khr_device_uuid")) device.uuid = query<std::array<uint8_t, 16>>(handle, device_uuid);
  if (const auto pci = has("cl_khr_pci_bus_info") ? query<std::array<cl_uint, 4>>(handle, pci_bus_info) : std::nullopt)
    device.set_pci_address((*pci)[0], (*pci)[1], (*pci)[2], (*pci)[3]);
  // Without -w, PoCL's compiler prints its count of warnings.
  device.build_options = "-w";
  if ((require<cl_device_fp_config>(handle, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0)
    device.build_options += " -cl-fp32-correctly-rounded-divide-sqrt";

  // Oclgrind claims to be every type at once.
  const bool is_software = (require<cl_device_type>(handle, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
  const bool shares_memory = query<cl_bool>(handle, CL_DEVICE_HOST_UNIFIED_MEMORY).value_or(0) != 0;
  device.info.kind = is_software ? BERTH_SOFTWARE : shares_memory ? BERTH_INTEGRATED_GPU : BERTH_DISCRETE_GPU;
  // Only NVIDIA's driver says whether there is one.
  if (!is_software && query<cl_bool>(handle, kernel_timeout).value_or(1) != 0)
    device.info.flags = BERTH_DEVICE_WATCHDOG;
  if (shares_memory) device.info.flags |= BERTH_DEVICE_SHARES_MEMORY;
  device.info.vendor = require<cl_uint>(handle, CL_DEVICE_VENDOR_ID);
  device.failures_stick = has("cl_nv_device_attribute_query");
  device.info.api_version = api_version(text(CL_DEVICE_VERSION));
  device.target = concat("opencl", device.info.api_version / 1000, ".", device.info.api_version % 1000 / 10);
  read_limits(device);
  return device;
}

std::vector<cl_device_id> devices_of(cl_platform_id platform) {
  cl_uint count = 0;
  const cl_int result = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
  if (result == CL_DEVICE_NOT_FOUND) return {};
  check(result, "clGetDeviceIDs");
  std::vector<cl_device_id> handles(count);
  if (count != 0) check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, handles.data(), nullptr), "clGetDeviceIDs");
  return handles;
}

} // namespace

Instance::Instance(const berth_instance_options &options) {
  cl_uint count = 0;
  check(clGetPlatformIDs(0, nullptr, &count), "clGetPlatformIDs");
  std::vector<cl_platform_id> platforms(count);
  if (count != 0) check(clGetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");
  std::string notes;
  for (cl_platform_id platform : platforms) {
    std::string note = "has no device";
    try {
      for (cl_device_id handle : devices_of(platform)) {
        // Two .icd files may name one driver.
        if (std::ranges::count(devices, handle, &Device::handle) == 0) devices.push_back(describe(platform, handle));
        note.clear();
      }
    } catch (const Error &error) { // One broken platform must not hide the others.
      note = concat("failed: ", error.what());
    }
    if (note.empty()) continue;
    note = concat("the platform '", query_text(clGetPlatformInfo, platform, cl_platform_info{CL_PLATFORM_NAME}), "' ",
                  note);
    options.log(options.log_user, BERTH_LOG_INFO, ("opencl: " + note).c_str());
    notes += concat("; ", note);
  }
  if (devices.empty())
    throw Error(BERTH_ERROR_ABSENT, "no OpenCL device is visible" + notes, "check the driver with clinfo");
}

} // namespace berth::opencl
