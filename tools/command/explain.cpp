// berth explain: which device would run a kernel, and why each other one would not.
#include "cli/progress.h"
#include "table.h"
#include "workload.h"

#include <nlohmann/json.hpp>

#include <print>
#include <span>

namespace berth::command {
namespace {

// Making up more input than this takes seconds, so beyond it the CPU's time is left to a guess.
constexpr uint64_t most_calibrated_bytes = 1 << 30;

bool is_predicted(const berth_candidate *candidate) { return *candidate->basis != '\0'; }

bool is_automatic(berth_kernel *kernel, const Options &options) try {
  return is_predicted(explain_call(kernel, Workload(kernel, {}, options.settings).args())->candidates[0]);
} catch (const Error &) {
  return false;
}

bool guesses_cpu_time(berth_runtime *runtime, const berth_explanation &explanation) {
  for (const berth_candidate *candidate : std::span(explanation.candidates, explanation.count))
    for (const berth_device *device : list(runtime, berth_device_at))
      if (device->threads != 0 && device->id == std::string_view(candidate->device) &&
          candidate->basis == std::string_view("guessed"))
        return true;
  return false;
}

// Only timing the CPU takes real input, which is slow to make.
Explanation examine(berth_runtime *runtime, berth_kernel *kernel, std::optional<Workload> call) {
  const cli::Progress progress(concat("explaining ", name_of(kernel)));
  Explanation explanation = explain_call(kernel, call ? call->args() : std::vector<berth_arg>());
  if (!call || call->traffic() > most_calibrated_bytes || !guesses_cpu_time(runtime, *explanation)) return explanation;
  call->generate(Pages::quick);
  const std::vector<berth_arg> args = call->args();
  check(berth_calibrate(kernel, args.data(), args.size()));
  return explain_call(kernel, args);
}

} // namespace

Exit explain(berth_runtime *runtime, const Options &options) {
  berth_kernel *const kernel = chosen_kernels(runtime, options).at(0);
  check_settings({kernel}, options);
  std::optional<Workload> call;
  if (options.size || !options.settings.empty())
    call.emplace(kernel, Shape{options.size.value_or(1)}, options.settings);
  const Explanation explanation = examine(runtime, kernel, call);
  const char *const chosen = explanation->chosen;

  Json report{{"kernel", name_of(kernel)},
              {"chosen", chosen != nullptr ? Json(chosen) : Json()},
              {"candidates", Json::array()}};
  const std::span candidates(explanation->candidates, explanation->count);
  std::vector<Row> rows{{"DEVICE", "VERDICT", "EACH CALL", "BASIS", "SETUP", "REASON"}};
  for (const berth_candidate *best : candidates) {
    Json &entry = report["candidates"].emplace_back(to_json(*best));
    entry["images"] = Json::array();
    for (const berth_candidate *each = best; each != nullptr && each->image != nullptr; each = each->next_image)
      entry["images"].push_back(to_json(*each));
    const bool is_rejected = best->verdict == std::string_view("rejected"),
               is_chosen = chosen != nullptr && best->device == std::string_view(chosen);
    if (!is_rejected && !is_chosen && chosen != nullptr)
      entry["reason"] =
          concat(best->reason, ", but ", chosen, is_predicted(best) ? " would finish first" : " comes first");
    Row &row = rows.emplace_back(Row{best->device, is_chosen ? "chosen" : best->verdict, "", "", "", entry["reason"]});
    if (is_predicted(best)) {
      entry.update(
          {{"basis", best->basis}, {"run_seconds", best->run_seconds}, {"setup_seconds", best->setup_seconds}});
      row[2] = spell_seconds(best->run_seconds);
      row[3] = best->basis;
      row[4] = best->setup_seconds != 0 ? spell_seconds(best->setup_seconds) : "none";
    }
    // The images that fall short in the same way as the first add nothing.
    for (const berth_candidate *each = best; is_rejected && each != nullptr; each = each->next_image)
      if (each->code != std::string_view(best->code)) rows.push_back({"", "", "", "", "", each->reason});
  }
  if (options.json) {
    print_json(report);
  } else {
    std::println("{}\n{}{}\n", berth_describe_kernel(kernel)->signature,
                 call ? "with " + call->spell_scalars() + " " : "",
                 chosen != nullptr ? concat("runs on ", chosen) : "cannot run on any allowed device");
    const bool has_predictions = std::ranges::any_of(candidates, is_predicted);
    for (Row &row : rows)
      if (!has_predictions) row.erase(row.begin() + 2, row.begin() + 5);
    print_table(rows, {1});
    if (has_predictions)
      std::print(
          "\nA GPU or CPU whose calls are quicker takes over once a run of them has lost what its setup costs.\n");
    else if (call && chosen != nullptr && !is_automatic(kernel, options))
      std::println("\nOnly the automatic choice between GPUs and the CPU goes by predicted time.");
    else if (!call && chosen != nullptr && is_automatic(kernel, options))
      std::println("\nThat is the order of rank. Each call goes where it would finish first, which --size N shows.");
  }
  return chosen != nullptr ? yes : no;
}

} // namespace berth::command
