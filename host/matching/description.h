// A device as plain data: what a backend said of it, here or in another process.
#pragma once

#include <berth/sdk/device.hpp>

#include <algorithm>
#include <cstring>

namespace berth {

using Description = sdk::Device;

// A copy of a struct that starts with struct_size and may be shorter or longer than ours.
template <class T> T read_sized(const T *given) {
  T value{};
  std::memcpy(&value, given, std::min<size_t>(given->struct_size, sizeof value));
  return value;
}

// Throws ERROR_DRIVER if a required field is missing.
Description describe(const berth_device_info *given);

const char *kind_name(berth_device_kind kind);
// 0 if no kind has that name.
berth_device_kind kind_named(std::string_view name);

// "cuda:0 (sm_90)"
std::string spell_device(std::string_view id, const Description &device);

inline bool is_gpu(berth_device_kind kind) { return kind == BERTH_DISCRETE_GPU || kind == BERTH_INTEGRATED_GPU; }

// Whether the two are one piece of hardware, seen through two APIs or two drivers.
bool same_hardware(const Description &a, const Description &b);

} // namespace berth
