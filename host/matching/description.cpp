#include "matching/description.h"

#include <berth/sdk/error.hpp>

namespace berth {
namespace {
constexpr std::array<const char *, 5> kind_names{"unknown", "discrete-gpu", "integrated-gpu", "cpu", "software"};
}

Description describe(const berth_device_info *given) {
  const auto text = [](const char *string) { return string != nullptr ? string : ""; };
  Description device;
  device.info = read_sized(given);
  const berth_device_info &info = device.info;
  if (info.name == nullptr || info.formats == nullptr || info.kind < BERTH_DISCRETE_GPU || info.kind > BERTH_SOFTWARE)
    throw Error(BERTH_ERROR_DRIVER, "the backend describes a device without its name, kind or formats");
  device.name = info.name;
  device.driver = text(info.driver);
  device.pci_address = text(info.pci_address);
  device.formats = info.formats;
  device.target = text(info.target);
  device.features = text(info.features);
  if (info.uuid != nullptr) std::memcpy(device.uuid.emplace().data(), info.uuid, 16);
  return device;
}

const char *kind_name(berth_device_kind kind) { return kind_names[kind < kind_names.size() ? kind : 0]; }

berth_device_kind kind_named(std::string_view name) {
  for (berth_device_kind kind = 1; kind < kind_names.size(); ++kind)
    if (name == kind_names[kind]) return kind;
  return 0;
}

std::string spell_device(std::string_view id, const Description &device) {
  return id == device.target || device.target.empty() ? std::string(id) : concat(id, " (", device.target, ")");
}

bool same_hardware(const Description &a, const Description &b) {
  // The UUID comes first: the slices of a partitioned GPU share a PCI address.
  if (a.uuid && b.uuid) return a.uuid == b.uuid;
  return !a.pci_address.empty() && a.pci_address == b.pci_address;
}

} // namespace berth
