// berth explain: which device would run a kernel, and why each other one would not.
#include "table.h"
#include "workload.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <span>

namespace berth::command {

Exit explain(berth_runtime *runtime, const Options &options) {
  berth_kernel *const kernel = chosen_kernels(runtime, options).at(0);
  check_settings({kernel}, options);
  std::optional<Workload> call;
  if (options.size || !options.settings.empty())
    call.emplace(kernel, Shape{options.size.value_or(1)}, options.settings);
  const Explanation explanation = explain_call(kernel, call ? call->args() : std::vector<berth_arg>());
  const char *const chosen = explanation->chosen;

  Json report{{"kernel", name_of(kernel)},
              {"chosen", chosen != nullptr ? Json(chosen) : Json()},
              {"candidates", Json::array()}};
  std::vector<Row> rows{{"DEVICE", "VERDICT", "REASON"}};
  for (const berth_candidate *best : std::span(explanation->candidates, explanation->count)) {
    Json &entry = report["candidates"].emplace_back(to_json(*best));
    entry["images"] = Json::array();
    for (const berth_candidate *each = best; each != nullptr && each->image != nullptr; each = each->next_image)
      entry["images"].push_back(to_json(*each));
    const bool is_rejected = best->verdict == std::string_view("rejected"),
               is_chosen = chosen != nullptr && best->device == std::string_view(chosen);
    if (!is_rejected && !is_chosen && chosen != nullptr)
      entry["reason"] = concat(best->reason, ", but ", chosen, " comes first");
    rows.push_back({best->device, is_chosen ? "chosen" : best->verdict, entry["reason"].get<std::string>()});
    // The images that fall short in the same way as the first add nothing.
    for (const berth_candidate *each = best; is_rejected && each != nullptr; each = each->next_image)
      if (each->code != std::string_view(best->code)) rows.push_back({"", "", each->reason});
  }
  if (options.json) {
    print_json(report);
  } else {
    fmt::print("{}\n{}{}\n\n", berth_describe_kernel(kernel)->signature,
               call ? "with " + call->spell_scalars() + " " : "",
               chosen != nullptr ? concat("runs on ", chosen) : "cannot run on any allowed device");
    print_table(rows);
  }
  return chosen != nullptr ? yes : no;
}

} // namespace berth::command
