// A device description that owns its strings.
#pragma once

#include <berth/abi/device.h>

#include <array>
#include <cstdio>
#include <optional>
#include <string>
#include <string_view>

namespace berth::sdk {

struct Device {
  berth_device_info info{}; // Set its numbers; publish() sets the rest.
  std::string name, driver, pci_address, formats, target, features;
  std::optional<std::array<uint8_t, 16>> uuid;

  void add_feature(std::string_view feature) { (features += features.empty() ? "" : " ") += feature; }

  void set_pci_address(unsigned domain, unsigned bus, unsigned device, unsigned function) {
    std::array<char, 40> text{};
    std::snprintf(text.data(), text.size(), "%04x:%02x:%02x.%x", domain, bus, device, function);
    pci_address = text.data();
  }

  // Points `info` at the strings. The object must not move afterwards.
  void publish() {
    info.struct_size = sizeof info;
    info.name = name.c_str();
    info.driver = driver.c_str();
    info.pci_address = pci_address.empty() ? nullptr : pci_address.c_str();
    info.uuid = uuid ? uuid->data() : nullptr;
    info.formats = formats.c_str();
    info.target = target.c_str();
    info.features = features.c_str();
  }
};

} // namespace berth::sdk
