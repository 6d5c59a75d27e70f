// BERTH_DEVICES: which devices may be used, and in what order.
#pragma once

#include <berth/abi/device.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace berth {

// A set of devices: those of a backend, one of those, or those of some kinds.
struct Selector {
  std::string text;    // As it was written, in lower case.
  std::string backend; // Empty: any.
  std::optional<uint32_t> index = {};
  uint32_t kinds = ~0U; // Bit k stands for the berth_device_kind k.

  bool matches(std::string_view backend_name, uint32_t device_index, berth_device_kind kind) const;
  // Whether it could match a device of a backend that has only these kinds.
  bool may_match(std::string_view backend_name, uint32_t backend_kinds) const;
};

// A backend's name, an id or "gpu", in lower case. Empty for anything else.
std::optional<Selector> parse_selector(std::string_view text);

class Filter {
public:
  // Throws ERROR_ARGUMENT for an entry that is not a name, a name and an index, or one of those after a minus.
  explicit Filter(std::string_view text, std::string_view source = "the devices option");
  // The list that was given, or if that is null, BERTH_DEVICES.
  static Filter of_setting(const char *given);

  // For messages: "BERTH_DEVICES=cpu", and "BERTH_DEVICES=cpu leaves cuda:0 out".
  std::string as_set() const;
  std::string leaves_out(std::string_view what) const;

  // The position of the first tier that holds the device. Empty if the device is left out.
  std::optional<size_t> tier_of(std::string_view backend, uint32_t index, berth_device_kind kind) const;
  // Whether a backend with these kinds of device is worth asking for the tier.
  bool may_hold(size_t tier, std::string_view backend, uint32_t kinds) const;
  // Whether it is for any tier. If not, its absence explains nothing.
  bool asks_for(std::string_view backend, uint32_t kinds = ~0U) const;

  // The tiers of the automatic choice.
  static constexpr size_t gpu_tier = 0, cpu_tier = 1;

  std::string text;
  std::string source; // Where the user wrote it.
  bool automatic = true;
  std::vector<Selector> tiers; // In order of preference. Within one, devices are ranked by kind.
  std::vector<Selector> removed;
};

// Lower case, without white space.
std::string normalise_name(std::string_view text);

} // namespace berth
