#include "check.h"
#include "cli/terminal.h"
#include "signature/words.h"
#include "table.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <print>
#include <span>

namespace berth::command {
namespace {

std::span<const berth_found_image *const> images_of(const berth_check_result &result) {
  return {result.images, result.image_count};
}

std::string counted(size_t count, const char *noun) { return concat(count, " ", noun, count == 1 ? "" : "s"); }

std::string module_label(const berth_check_result &result, size_t module) {
  return concat(module + 1, " ", result.module_names[module]);
}

std::string needs_of(const berth_found_image &image) {
  return concat(image.version, *image.version != '\0' && *image.features != '\0' ? " " : "", image.features);
}

void print_each_image(const berth_check_result &result) {
  std::vector<Row> rows{{"MODULE", "FORMAT", "TARGET", "SIZE", "PACKED", "NEEDS"}};
  for (const berth_found_image *image : images_of(result))
    rows.push_back({module_label(result, image->module), image->format, image->target,
                    spell_bytes(static_cast<double>(image->size)), image->compression, needs_of(*image)});
  print_table(rows);
}

void print_kinds_of_image(const berth_check_result &result) {
  struct Kind {
    size_t count = 0;
    uint64_t size = 0;
    std::vector<std::string> needs;
  };
  // By the number in the target, so that sm_90a comes before sm_100.
  std::map<std::tuple<std::string_view, size_t, std::string_view>, Kind> kinds;
  for (const berth_found_image *image : images_of(result)) {
    const std::string_view target = image->target;
    Kind &kind = kinds[{image->format, target.find_last_of("0123456789"), target}];
    ++kind.count;
    kind.size += image->size;
    std::vector<std::string> needs = split(image->features);
    needs.emplace(needs.begin(), image->version);
    for (const std::string &need : needs)
      if (!need.empty() && !std::ranges::contains(kind.needs, need)) kind.needs.push_back(need);
  }
  std::vector<Row> rows{{"FORMAT", "TARGET", "IMAGES", "SIZE", "NEEDS"}};
  for (const auto &[key, kind] : kinds)
    rows.push_back({std::string(get<0>(key)), std::string(get<2>(key)), concat(kind.count),
                    spell_bytes(static_cast<double>(kind.size)), join(kind.needs, ", ")});
  print_table(rows);
}

void print_devices(const berth_check_result &result, bool every_module) {
  std::vector<Row> rows{{"DEVICE", "ANSWER", "REASON"}};
  for (const berth_device_answer *device : std::span(result.devices, result.device_count)) {
    const auto add = [&](const char *label, const std::string &text) { rows.push_back({"", "", concat(label, text)}); };
    rows.push_back({device->device, device->answer, device->reason});
    if (*device->remedy != '\0') add("remedy: ", device->remedy);
    if (device->compiled_count != 0)
      add("note: ", concat(counted(device->compiled_count, "module"), device->compiled_count == 1 ? " is" : " are",
                           " reached only by compiling PTX at start-up, which can be slow"));
    if (*device->oldest_driver != '\0' && device->device == std::string_view(device->target))
      add("note: ",
          concat("the device and the images that fit need a driver for CUDA ", device->oldest_driver, " or later"));
    for (size_t i = 0; every_module && i < result.module_count; ++i)
      rows.push_back({"", device->modules[i]->verdict, concat("module ", i + 1, ": ", device->modules[i]->reason)});
  }
  print_table(rows, {1});
}

Json to_json(const berth_device_answer &device, const berth_check_result &result) {
  Json json{{"device", device.device},
            {"name", device.name},
            {"target", device.target},
            {"answer", device.answer},
            {"reason", device.reason},
            {"remedy", device.remedy},
            {"compiles_ptx", device.compiled_count != 0},
            {"oldest_driver", device.oldest_driver}};
  Json &modules = json["modules"] = Json::array();
  for (const berth_module_verdict *module : std::span(device.modules, result.module_count)) {
    Json &entry = modules.emplace_back();
    entry["verdict"] = module->verdict;
    entry["code"] = module->code;
    entry["reason"] = module->reason;
    entry["remedy"] = module->remedy;
    entry["compiles_ptx"] = module->compiles_ptx != 0;
  }
  return json;
}

} // namespace

void print_check(const std::string &file, const berth_check_result &result, bool every_image) {
  const std::string counts =
      concat(counted(result.image_count, "image"), " in ", counted(result.module_count, "module"));
  print_line(concat(file, ": ", result.kind, ", ", counts));
  print_line("");
  every_image ? print_each_image(result) : print_kinds_of_image(result);
  print_line("");
  if (result.device_count != 0) print_devices(result, every_image);
  else if (result.answer == std::string_view("none")) print_line(concat("none: ", result.reason));
  else
    std::println("Not judged: {}\nName a device with --target, --report or --devices.", cli::printable(result.reason));
}

Json to_json(const berth_check_result &result) {
  Json json{{"kind", result.kind},
            {"answer", result.answer},
            {"reason", result.reason},
            {"modules", std::vector(result.module_names, result.module_names + result.module_count)},
            {"devices", Json::array()},
            {"images", Json::array()}};
  for (const berth_device_answer *device : std::span(result.devices, result.device_count))
    json["devices"].push_back(to_json(*device, result));
  Json &images = json["images"];
  for (const berth_found_image *image : images_of(result)) {
    Json &entry = images.emplace_back();
    entry["format"] = image->format;
    entry["target"] = image->target;
    entry["version"] = image->version;
    entry["features"] = split(image->features);
    entry["compression"] = image->compression;
    entry["size"] = image->size;
    entry["module"] = image->module;
  }
  return json;
}

} // namespace berth::command
