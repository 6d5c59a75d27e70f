#include "loading/survey.h"

#include "formats/json.h"
#include "signature/words.h"

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(berth_device_info, kind, flags, vendor, api_version, max_group_threads,
                                   max_group_size, max_groups, max_shared_bytes, max_arrays, max_scalar_bytes,
                                   memory_bytes, max_allocation_bytes, max_binding_bytes)

namespace berth {
namespace sdk {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Device, info, name, driver, pci_address, formats, target, features)
}
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(InstalledDriver, name, setting)

namespace {

using Json = nlohmann::json;

// A line of its own, whatever a driver may have written to the same descriptor.
std::string as_line(const Json &json) {
  return concat("\n", json.dump(-1, ' ', false, Json::error_handler_t::replace), "\n");
}

void read_result(const Json &json, Survey &survey) {
  std::vector<Description> devices;
  for (const Json &entry : json.at("devices")) {
    Description &device = devices.emplace_back(entry.get<Description>());
    if (entry.contains("uuid")) entry["uuid"].get_to(device.uuid.emplace());
    if (kind_named(kind_name(device.info.kind)) == 0) return;
  }
  json.at("changes").get_to(survey.changes);
  json.at("signals").get_to(survey.changed_signals);
  if (devices.empty())
    survey.problem.emplace(json.at("code").get<berth_status>(), json.at("reason").get<std::string>(),
                           json.at("remedy").get<std::string>());
  survey.devices = std::move(devices);
  survey.is_complete = true;
}

} // namespace

Survey Survey::read(std::string_view report) {
  Survey survey;
  for (const std::string &line : split(report.substr(0, report.rfind('\n') + 1), "\n")) {
    if (line[0] == fault_mark && line.size() > 1) {
      survey.fault_is_kernels = line[1] == '1';
      survey.faulty_library = line.substr(2);
      continue;
    }
    try {
      const Json json = parse_json(line);
      if (json.contains("drivers")) json["drivers"].get_to(survey.drivers);
      else read_result(json, survey);
    } catch (const Json::exception &) { // Not ours, or cut short: the survey stays incomplete.
    }
  }
  return survey;
}

std::string Survey::write_drivers() const { return as_line({{"drivers", drivers}}); }

std::string Survey::write_result() const {
  Json json{{"devices", Json::array()}, {"changes", changes}, {"signals", changed_signals}};
  for (const Description &device : devices) {
    Json &entry = json["devices"].emplace_back(device);
    if (device.uuid) entry["uuid"] = *device.uuid;
  }
  if (problem) json.update({{"code", problem->code}, {"reason", problem->what()}, {"remedy", problem->remedy}});
  return as_line(json);
}

} // namespace berth
