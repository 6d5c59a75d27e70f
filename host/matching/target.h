// Which targets run on which, format by format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace berth {

inline bool is_cuda(std::string_view format) { return format == "cubin" || format == "ptx" || format == "lto-ir"; }

// An image without a target fits any device. In a format that is not known here, the two must be equal.
bool target_fits(std::string_view format, std::string_view image, std::string_view device);

// Greater for an image that is made more closely for the devices that it fits.
int64_t specificity(std::string_view format, std::string_view target);

// What to add to a kernel so that it runs on the device.
std::string target_remedy(std::string_view format, std::string_view device);

} // namespace berth
