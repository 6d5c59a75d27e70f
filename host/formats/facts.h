// What an image's own bytes say about it. There is one reader for each known format.
#pragma once

#include "formats/bytes.h"

#include <berth/abi/types.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace berth {

using Size3 = std::array<uint32_t, 3>;

// One parameter of an entry point. What the format does not tell is left at 0 or empty.
struct Slot {
  uint32_t size = 0;
  std::optional<bool> is_array = {};
  std::optional<bool> is_float = {};
  berth_type element = 0; // What a pointer points to.
  uint32_t offset = 0;    // Of a SPIR-V push constant.
};

struct ImageFacts {
  std::string unknown;      // Why the reader cannot tell what the image needs. Empty if it can.
  std::string target;       // "sm_90a", "spirv1.3", or empty for any.
  uint32_t api_version = 0; // The oldest driver API that loads it, as in berth_device_info.
  std::string version;      // What sets api_version: "PTX 8.1".
  std::vector<std::string> features;
  std::optional<Size3> group; // If the image fixes it.
  // Of an image that is read as a whole, `group` is the largest that its kernels fix. Another may be longer on an axis.
  Size3 longest_axes = {};
  uint32_t max_group_threads = 0;
  uint64_t shared_bytes = 0;
  std::optional<std::vector<Slot>> slots; // In SPIR-V: the push constants.
  std::vector<uint32_t> bindings;         // The storage buffers of SPIR-V.
  std::string first_entry;
  bool is_empty = false; // It has no compute code and no variable.
};

// The entry point to read, or none for what the image as a whole needs.
using Entry = std::optional<std::string_view>;

// Each throws ERROR_INCOMPATIBLE if the bytes are damaged or have no such entry point.
ImageFacts read_cubin(Bytes bytes, Entry entry);
ImageFacts read_ptx(Bytes bytes, Entry entry);
ImageFacts read_spirv(Bytes bytes, Entry entry);
ImageFacts read_opencl_c(Bytes bytes, Entry entry);

// Empty for a format without a reader.
std::optional<ImageFacts> read_facts(std::string_view format, Bytes bytes, Entry entry);

// Whether the bytes are meant to be in the format, be they damaged or not.
bool is_cubin(Bytes bytes);
bool is_ptx(Bytes bytes);
bool is_spirv(Bytes bytes);
bool is_opencl_c(Bytes bytes);

// Sets `version` and `api_version`.
void set_ptx_version(uint32_t major, uint32_t minor, ImageFacts &facts);

// Whether a device's description lists this capability or extension of SPIR-V if the device has it.
bool is_described_spirv_feature(std::string_view feature);

[[noreturn]] void no_such_entry(std::string_view entry, const std::vector<std::string_view> &entries);

} // namespace berth
