// berth devices: the plugins, the devices, and why any plugin has none.
#include "command.h"
#include "signature/words.h"
#include "table.h"

#include <nlohmann/json.hpp>

#include <format>
#include <print>
#include <span>

namespace berth::command {
namespace {

std::string in_hex(std::span<const uint8_t> bytes) {
  std::string text;
  for (const uint8_t byte : bytes) text += std::format("{:02x}", byte);
  return text;
}

Json describe(const berth_device &device) {
  const berth_device_info &info = *device.info;
  return {{"id", device.id},
          {"name", info.name},
          {"kind", device.kind},
          {"allowed", device.allowed != 0},
          {"hardware", device.hardware},
          {"isolated", device.isolated != 0},
          {"fingerprint", device.fingerprint},
          {"driver", info.driver},
          {"api_version", info.api_version},
          {"vendor", info.vendor},
          {"uuid", info.uuid != nullptr ? Json(in_hex({info.uuid, 16})) : Json()},
          {"pci_address", info.pci_address != nullptr ? Json(info.pci_address) : Json()},
          {"formats", split(info.formats)},
          {"target", info.target},
          {"features", split(info.features)},
          {"threads", device.threads},
          {"limits",
           {{"group_threads", info.max_group_threads},
            {"group_size", info.max_group_size},
            {"groups", info.max_groups},
            {"shared_bytes", info.max_shared_bytes},
            {"arrays", info.max_arrays},
            {"scalar_bytes", info.max_scalar_bytes},
            {"memory_bytes", info.memory_bytes},
            {"allocation_bytes", info.max_allocation_bytes},
            {"binding_bytes", info.max_binding_bytes}}}};
}

Json report(berth_runtime *runtime, const Devices &devices) {
  Json json{
      {"plugins", Json::array()}, {"devices", Json::array()}, {"unmatched", list(runtime, berth_unmatched_entry_at)}};
  for (const berth_plugin_info *plugin : list(runtime, berth_plugin_at))
    json["plugins"].push_back({{"name", plugin->name},
                               {"path", plugin->path},
                               {"loaded", plugin->loaded != 0},
                               {"reason", plugin->reason},
                               {"remedy", plugin->remedy},
                               {"images", plugin->image_count}});
  for (const berth_device *device : devices) json["devices"].push_back(describe(*device));
  return json;
}

void print_devices(berth_runtime *runtime, const Devices &devices, std::string_view source) {
  std::vector<Row> rows{{"DEVICE", "KIND", "TARGET", "MEMORY", "NAME"}};
  for (const berth_device *device : devices) {
    std::string name = device->info->name;
    if (device->threads > 1) name += concat(", ", device->threads, " threads");
    if (device->hardware != std::string_view(device->id)) name += concat(" (the same as ", device->hardware, ")");
    if (device->isolated != 0) name += " (in a worker)";
    if (device->allowed == 0) name += concat(" (left out by ", source, ")");
    const auto memory = static_cast<double>(device->info->memory_bytes);
    rows.push_back({device->id, device->kind, device->info->target, memory != 0 ? spell_bytes(memory) : "", name});
  }
  print_table(rows);
  for (const char *entry : list(runtime, berth_unmatched_entry_at))
    std::println("'{}' in {} matches no device, and is skipped.", entry, source);
}

void print_plugins(berth_runtime *runtime) {
  std::vector<Row> rows{{"PLUGIN", "LOADED", "IMAGES", "PATH"}};
  for (const berth_plugin_info *plugin : list(runtime, berth_plugin_at)) {
    rows.push_back({plugin->name, plugin->loaded != 0 ? "yes" : "no", concat(plugin->image_count),
                    *plugin->path != '\0' ? plugin->path : "(linked in)"});
    if (*plugin->reason != '\0')
      rows.push_back({"", "", "", concat(plugin->loaded != 0 ? "note: " : "reason: ", plugin->reason)});
    if (*plugin->remedy != '\0') rows.push_back({"", "", "", concat("remedy: ", plugin->remedy)});
  }
  print_table(rows, {1});
}

} // namespace

Exit devices(berth_runtime *runtime, const Options &options) {
  const Devices found = all_devices(runtime);
  if (options.json) {
    print_json(report(runtime, found));
  } else {
    print_devices(runtime, found, options.devices_source());
    std::println();
    print_plugins(runtime);
  }
  return yes;
}

} // namespace berth::command
