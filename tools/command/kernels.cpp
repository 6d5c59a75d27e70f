// berth kernels: a table of each kernel's best image on each device.
#include "command.h"
#include "table.h"

#include <nlohmann/json.hpp>

#include <print>
#include <span>

namespace berth::command {

Exit kernels(berth_runtime *runtime, const Options &options) {
  const std::vector<berth_kernel *> chosen = chosen_kernels(runtime, options);
  const Devices devices = all_devices(runtime);
  std::vector<Row> rows{{"KERNEL"}};
  std::vector<size_t> verdicts;
  for (const berth_device *device : devices) {
    verdicts.push_back(rows[0].size());
    rows[0].emplace_back(device->id);
  }
  Json report = Json::array();
  bool any_rejected = false;
  for (berth_kernel *kernel : chosen) {
    Json entry{{"name", name_of(kernel)},
               {"signature", berth_describe_kernel(kernel)->signature},
               {"images", Json::array()},
               {"devices", Json::array()}};
    for (const berth_image_info *image : list(kernel, berth_image_at))
      entry["images"].push_back(
          {{"name", image->name}, {"format", image->format}, {"target", image->target}, {"plugin", image->origin}});
    Row &row = rows.emplace_back(Row{name_of(kernel)});
    const Explanation explanation = explain_call(kernel, {});
    for (const berth_device *device : devices) {
      const berth_candidate &best = **std::ranges::find(std::span(explanation->candidates, explanation->count),
                                                        std::string_view(device->id), &berth_candidate::device);
      const std::string_view verdict = best.verdict;
      row.push_back(verdict == "rejected" ? concat("no (", best.code, ")")
                                          : concat(best.image->name, verdict == "unknown" ? "?" : ""));
      any_rejected = any_rejected || verdict == "rejected";
      entry["devices"].push_back(to_json(best));
    }
    report.push_back(std::move(entry));
  }
  if (options.json) print_json({{"kernels", report}});
  else print_table(rows, verdicts);
  if (!options.json && any_rejected) std::println("\n`berth explain KERNEL` gives the reasons.");
  return yes;
}

} // namespace berth::command
