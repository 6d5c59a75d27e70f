// The devices that a file is judged against.
#pragma once

#include "matching/description.h"
#include "matching/filter.h"

#include <vector>

namespace berth::checking {

inline constexpr size_t max_report_bytes = 1 << 20, max_devices = 256;
// The api_version of a device whose driver is not stated.
inline constexpr uint32_t any_driver = UINT32_MAX;

struct NamedDevice {
  std::string id;
  Description description;
  bool is_driver_unknown = false; // A report does not give it, so it cannot be taken to be new enough.
};

struct Machine {
  std::vector<NamedDevice> devices;
  std::vector<std::string> absences; // "cuda: no GPU is visible", for each backend without a device.
};

// As "sm_86", however it is spelt. Throws ERROR_ARGUMENT.
std::string read_cuda_target(std::string_view spelling);

// From a list such as "sm_86,sm_120", and a driver such as "12.4", "550.54.14" or "". Throws ERROR_ARGUMENT.
Machine machine_with_targets(std::string_view targets, std::string_view driver);

// From the output of `berth devices --json`, without the devices that the filter leaves out. Throws ERROR_ARGUMENT.
Machine machine_in_report(std::string_view bytes, const Filter &filter);

} // namespace berth::checking
