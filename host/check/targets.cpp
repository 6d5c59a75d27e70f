// Devices that are known only by what a user types.
#include "check/machine.h"
#include "signature/words.h"

#include <berth/sdk/error.hpp>

namespace berth::checking {
namespace {

// The first release of each branch of NVIDIA's Linux driver, and the CUDA that it supports.
constexpr std::pair<uint32_t, uint32_t> branches[] = {
    {450, 11000}, {455, 11010}, {460, 11020}, {465, 11030}, {470, 11040}, {495, 11050}, {510, 11060}, {515, 11070},
    {520, 11080}, {525, 12000}, {530, 12010}, {535, 12020}, {545, 12030}, {550, 12040}, {555, 12050}, {560, 12060},
    {565, 12070}, {570, 12080}, {575, 12090}, {580, 13000}, {590, 13010}, {595, 13020}, {610, 13030}, {615, 13040}};

// nvidia-smi shows both the driver's own version and its CUDA version.
uint32_t read_driver(const std::string &text) {
  if (text.empty()) return any_driver;
  const std::vector<std::string> parts = split(text, ".");
  const auto is_number = [](const std::string &part) { return parse_number<uint16_t>(part).has_value(); };
  if (!parts.empty() && parts.size() <= 3 && text[0] != '.' && std::ranges::all_of(parts, is_number)) {
    const uint32_t major = *parse_number<uint16_t>(parts[0]),
                   minor = parts.size() > 1 ? *parse_number<uint16_t>(parts[1]) : 0;
    if (major >= 9 && major < 100 && minor < 100) return major * 1000 + minor * 10;
    uint32_t version = 0;
    for (const auto &[branch, cuda] : branches)
      if (branch <= major && major < std::end(branches)[-1].first + 5) version = cuda;
    if (version != 0) return version;
  }
  throw Error(BERTH_ERROR_ARGUMENT, concat("the driver '", text, "' is not a version that Berth knows"),
              "write the CUDA version that nvidia-smi shows, such as 12.4");
}

} // namespace

// nvcc writes sm_86 or compute_86, CMake 86, and nvidia-smi 8.6. A suffix belongs to images, not to devices.
std::string read_cuda_target(std::string_view spelling) {
  const std::string text = normalise_name(spelling);
  std::string_view rest = text;
  for (const std::string_view prefix : {"compute_", "sm_", "sm"})
    if (rest.starts_with(prefix)) rest.remove_prefix(prefix.size());
  if (rest.ends_with('a') || rest.ends_with('f')) rest.remove_suffix(1);
  std::string digits(rest);
  if (digits.size() > 2 && digits[digits.size() - 2] == '.') digits.erase(digits.size() - 2, 1);
  const uint32_t number = parse_number<uint32_t>(digits).value_or(0);
  if (number < 20 || number > 999)
    throw Error(BERTH_ERROR_ARGUMENT, concat("the target '", text, "' is not a CUDA compute capability"),
                "write one such as sm_86 or 8.6");
  return concat("sm_", number);
}

Machine machine_with_targets(std::string_view targets, std::string_view driver) {
  Machine machine;
  Description device;
  device.info.kind = BERTH_DISCRETE_GPU;
  device.info.api_version = read_driver(normalise_name(driver));
  device.formats = "cubin ptx";
  for (const std::string &target : split(targets, ",; \t\r\n")) {
    device.target = read_cuda_target(target);
    if (std::ranges::count(machine.devices, device.target, &NamedDevice::id) == 0)
      machine.devices.push_back({device.target, device});
  }
  if (machine.devices.empty()) throw Error(BERTH_ERROR_ARGUMENT, "the target is empty", "write one such as sm_86");
  return machine;
}

} // namespace berth::checking
