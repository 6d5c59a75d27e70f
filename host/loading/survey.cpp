#include "loading/survey.h"

#include <nlohmann/json.hpp>

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(berth_device_info, kind, flags, vendor, api_version, max_group_threads, max_group_size,
                                   max_groups, max_shared_bytes, max_arrays, max_scalar_bytes, memory_bytes,
                                   max_allocation_bytes, max_binding_bytes)

namespace berth {
namespace sdk {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Device, info, name, driver, pci_address, formats, target, features)
}

using Json = nlohmann::json;

std::optional<Survey> Survey::read(std::string_view text) try {
  const Json json = Json::parse(text);
  Survey survey;
  for (const Json &entry : json.at("devices")) {
    Description &device = survey.devices.emplace_back(entry.get<Description>());
    if (entry.contains("uuid")) entry["uuid"].get_to(device.uuid.emplace());
    if (kind_named(kind_name(device.info.kind)) == 0) return std::nullopt;
  }
  if (survey.devices.empty())
    survey.problem.emplace(json.at("code").get<berth_status>(), json.at("reason").get<std::string>(),
                           json.at("remedy").get<std::string>());
  return survey;
} catch (const Json::exception &) {
  return std::nullopt;
}

std::string Survey::write() const {
  Json json{{"devices", Json::array()}};
  for (const Description &device : devices) {
    Json &entry = json["devices"].emplace_back(device);
    if (device.uuid) entry["uuid"] = *device.uuid;
  }
  if (problem) json.update({{"code", problem->code}, {"reason", problem->what()}, {"remedy", problem->remedy}});
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

} // namespace berth
