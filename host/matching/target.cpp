#include "matching/target.h"

#include "signature/words.h"

#include <berth/sdk/error.hpp>

namespace berth {
namespace {

// "sm_90a" is major 9, minor 0, suffix 'a'.
struct CudaTarget {
  int major = 0, minor = 0;
  char suffix = 0;
  int number() const { return 10 * major + minor; }
};

std::optional<CudaTarget> cuda_target(std::string_view text) {
  if (!text.starts_with("sm_")) return std::nullopt;
  const char suffix = text.back() == 'a' || text.back() == 'f' ? text.back() : '\0';
  const auto number = parse_number<uint16_t>(text.substr(3, text.size() - (suffix != 0 ? 4 : 3)));
  if (!number) return std::nullopt;
  const int renamed = *number == 101 ? 110 : *number; // CUDA 13 renamed sm_101.
  return CudaTarget{renamed / 10, renamed % 10, suffix};
}

bool cuda_fits(bool is_portable, const CudaTarget &image, const CudaTarget &device) {
  if (image.suffix == 'a') return image.number() == device.number();
  if (is_portable && image.suffix != 'f') return image.number() <= device.number();
  return image.major == device.major && image.minor <= device.minor;
}

// The place of a target in a series where each runs all the earlier ones.
std::optional<int64_t> level(std::string_view format, std::string_view target) {
  if (format == "spirv" && target.starts_with("spirv1.")) return parse_number<uint8_t>(target.substr(7));
  if (format == "cpu" && target == "x86-64") return 1;
  if (format == "cpu" && target.starts_with("x86-64-v")) return parse_number<uint8_t>(target.substr(8));
  return std::nullopt;
}

} // namespace

bool target_fits(std::string_view format, std::string_view image, std::string_view device) {
  if (image.empty() || image == device) return true;
  if (is_cuda(format)) {
    const auto built = cuda_target(image), present = cuda_target(device);
    return built && present && cuda_fits(format != "cubin", *built, *present);
  }
  const auto needed = level(format, image), offered = level(format, device);
  return needed && offered && *needed <= *offered;
}

int64_t specificity(std::string_view format, std::string_view target) {
  const auto cuda = is_cuda(format) ? cuda_target(target) : std::nullopt;
  if (!cuda) return level(format, target).value_or(target.empty() ? 0 : 1);
  const int suffix = cuda->suffix == 'a' ? 2 : cuda->suffix == 'f' ? 1 : 0;
  return (format == "cubin" ? 1 << 20 : 0) + 4 * cuda->number() + suffix;
}

std::string target_remedy(std::string_view format, std::string_view device) {
  if (is_cuda(format)) return concat(device, format == "cubin" ? " or PTX" : " or PTX for an older target");
  return concat("an image for ", device, level(format, device) ? " or lower" : "");
}

} // namespace berth
