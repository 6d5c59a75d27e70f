// berth verify: whether each kernel's images agree with the reference.
#include "cli/progress.h"
#include "signature/words.h"
#include "table.h"
#include "verification.h"

#include <nlohmann/json.hpp>

#include <format>
#include <print>
#include <set>

namespace berth::command {

Exit verify(berth_runtime *runtime, const Options &options) {
  const std::vector<berth_kernel *> kernels = chosen_kernels(runtime, options);
  check_settings(kernels, options);
  Json results = Json::array();
  std::vector<Row> rows{{"KERNEL", "DEVICE", "IMAGE", "SIZES", "RESULT"}};
  size_t failures = 0;
  std::set<std::string> quarantine;
  std::optional<cli::Progress> progress("verifying");
  for (size_t index = 0; berth_kernel *kernel : kernels) {
    cli::Progress::task(concat("verifying ", name_of(kernel), " (", cli::position(index++, kernels.size()), ")"));
    Verification verification(kernel, options);
    verification.run();
    if (!verification.problem.empty()) verification.trials = {{"", nullptr, 0, 0, verification.problem}};
    for (const Trial &trial : verification.trials) {
      const bool ok = trial.failure.empty();
      failures += ok ? 0 : 1;
      for (const berth_device *device : trial.is_wrong ? list(runtime, berth_device_at) : Devices())
        if (device->id == trial.device) quarantine.insert(concat(name_of(kernel), "@", device->fingerprint));
      results.push_back({{"kernel", name_of(kernel)},
                         {"device", trial.device},
                         {"image", trial.image != nullptr ? Json(trial.image->name) : Json()},
                         {"sizes", trial.runs},
                         {"ok", ok},
                         {"error", trial.error},
                         {"reason", trial.failure}});
      rows.push_back({name_of(kernel), trial.device, trial.image != nullptr ? trial.image->name : "",
                      trial.runs != 0 ? concat(trial.runs) : "",
                      !ok                ? "FAILED " + trial.failure
                      : trial.error == 0 ? "equal"
                                         : std::format("within {:.1e}", trial.error)});
    }
  }
  progress.reset();
  if (options.json) {
    print_json({{"ok", failures == 0}, {"results", results}, {"quarantine", quarantine}});
  } else {
    print_table(rows, {4});
    std::println("\n{} of {} agree with the reference.", results.size() - failures, results.size());
    if (!quarantine.empty())
      std::println("If a driver is at fault, this keeps those kernels off it until it is updated: BERTH_QUARANTINE={}",
                   join(quarantine, ","));
  }
  return failures == 0 ? yes : no;
}

} // namespace berth::command
