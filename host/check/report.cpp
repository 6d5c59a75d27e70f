// Reads back what tools/command/devices.cpp writes. Keys that are not needed here are ignored, so that the report of
// a later Berth will do.
#include "check/machine.h"
#include "formats/text.h"
#include "matching/target.h"
#include "signature/words.h"

#include <nlohmann/json.hpp>

namespace berth::checking {
namespace {

using Json = nlohmann::json;

// nlohmann's own conversion would wrap a negative number and cut a fraction.
uint32_t whole_number(const Json &json, const char *key) {
  if (!json.is_number_unsigned() || json.get<uint64_t>() > UINT32_MAX)
    damaged(concat("a device's ", key, " is not a whole number"));
  return json.get<uint32_t>();
}

void read_limits(const Json &limits, berth_device_info &info) {
  for (const auto &[key, limit] : {std::pair("group_threads", &info.max_group_threads),
                                   {"shared_bytes", &info.max_shared_bytes},
                                   {"arrays", &info.max_arrays},
                                   {"scalar_bytes", &info.max_scalar_bytes}})
    if (limits.contains(key)) *limit = whole_number(limits[key], key);
  for (size_t axis = 0; axis < 3 && limits.contains("group_size"); ++axis)
    info.max_group_size[axis] = whole_number(limits["group_size"].at(axis), "group_size");
}

berth_device_kind read_kind(const std::string &name, const std::string &id) {
  if (const berth_device_kind kind = kind_named(name); kind != 0) return kind;
  std::vector<std::string> valid;
  for (berth_device_kind kind = BERTH_DISCRETE_GPU; kind <= BERTH_SOFTWARE; ++kind) valid.emplace_back(kind_name(kind));
  damaged(concat(id, " has the kind '", name, "', which is not one of ", join(valid, ", ")));
}

NamedDevice read_device(const Json &json) {
  NamedDevice named{json.at("id").get<std::string>(), {}};
  Description &device = named.description;
  device.name = json.value("name", "");
  std::vector<std::string> formats = json.at("formats");
  std::ranges::transform(formats, formats.begin(), normalise_name);
  device.formats = join(formats, " ");
  device.target = json.at("target").get<std::string>();
  // A mistyped target would otherwise reject every image.
  if (std::ranges::any_of(formats, is_cuda)) device.target = read_cuda_target(device.target);
  device.features = join(json.at("features").get<std::vector<std::string>>(), " ");
  device.info.api_version = whole_number(json.at("api_version"), "api_version");
  named.is_driver_unknown = device.info.api_version == 0;
  if (named.is_driver_unknown) device.info.api_version = any_driver;
  device.info.kind = read_kind(json.at("kind").get<std::string>(), named.id);
  if (json.contains("limits")) read_limits(json["limits"], device.info);
  return named;
}

bool is_allowed(const NamedDevice &device, const Filter &filter) {
  const size_t colon = device.id.find(':');
  const auto index = parse_number<uint32_t>(std::string_view(device.id).substr(colon + 1));
  return filter.tier_of(device.id.substr(0, colon), index.value_or(0), device.description.info.kind).has_value();
}

// A device's name may have been saved in a legacy code page, which must not spoil the rest.
std::string valid_utf8(const std::string &text) {
  return Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
}

Machine read_machine(std::string_view bytes, const Filter &filter) try {
  if (bytes.size() > max_report_bytes) damaged(concat("it is larger than ", max_report_bytes >> 20, " MiB"));
  const std::string text = valid_utf8(decode_text(bytes));
  if (Words(text).done()) damaged("it is empty");
  if (text.starts_with("DEVICE")) damaged("it is the table, not the JSON");
  if (text.contains('\0')) damaged("it is not text, or it is UTF-16 without a byte-order mark");
  const Json json = Json::parse(text);
  if (!json.contains("devices") || !json["devices"].is_array()) damaged("it has no list of devices");
  if (json["devices"].size() > max_devices) damaged(concat("it has more than ", max_devices, " devices"));
  Machine machine;
  for (const Json &entry : json["devices"])
    if (NamedDevice device = read_device(entry); is_allowed(device, filter))
      machine.devices.push_back(std::move(device));
  if (!json.contains("plugins")) return machine;
  for (const Json &plugin : json["plugins"])
    if (!plugin.value("loaded", true) && filter.asks_for(plugin.value("name", "")))
      machine.absences.push_back(concat(plugin.value("name", ""), ": ", plugin.value("reason", "")));
  return machine;
} catch (const Json::exception &error) {
  const std::string_view message = error.what();
  damaged(std::string(message.substr(message.find("] ") + 2, 300)));
}

} // namespace

Machine machine_in_report(std::string_view bytes, const Filter &filter) try {
  return read_machine(bytes, filter);
} catch (const Error &error) {
  throw Error(BERTH_ERROR_ARGUMENT, concat("the device report cannot be read: ", error.what()),
              "save the whole output of `berth devices --json`, and nothing else");
}

} // namespace berth::checking
