// berth run: one call on generated input, checked against the reference.
#include "cli/progress.h"
#include "cli/terminal.h"
#include "compare.h"
#include "table.h"

#include <nlohmann/json.hpp>

#include <chrono>
#include <format>
#include <print>

namespace berth::command {
namespace {

constexpr int64_t default_size = 16379; // A prime, so every kernel has a tail.

// `wanted` has the input.
Comparison check_result(const Workload &got, Workload &wanted, const Options &options) {
  const cli::Progress progress(name_of(got.kernel));
  cli::Progress::step("checking against the reference (--no-check leaves that out)");
  if (run_on(reference_id, nullptr, wanted) != BERTH_OK)
    return {concat("the result cannot be checked: ", berth_last_error())};
  return compare(got, wanted, options.tolerance);
}

} // namespace

Exit run(berth_runtime *runtime, const Options &options) {
  berth_kernel *const kernel = chosen_kernels(runtime, options).at(0);
  check_settings({kernel}, options);
  Workload got(kernel, {options.size.value_or(default_size)}, options.settings);
  std::optional<cli::Progress> progress(name_of(kernel));
  cli::Progress::step("making the input");
  got.generate(Pages::quick);
  std::optional<Workload> wanted;
  if (!options.skips_check) wanted.emplace(got);

  const std::vector<berth_arg> args = got.args();
  berth_outcome outcome = BERTH_OUTCOME_INIT;
  cli::Progress::step("running");
  const auto start = std::chrono::steady_clock::now();
  const bool ran = berth_run(kernel, args.data(), args.size(), &outcome) == BERTH_OK;
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  const std::string fallback = outcome.reason;
  Comparison result{ran ? "" : berth_last_error()};
  progress.reset();

  // The check may take far longer than the call, so this is said first.
  const bool has_items = ran && outcome.device != std::string_view("none"), checks = ran && wanted;
  if (has_items && !options.json) {
    if (!fallback.empty()) std::println("{}", fallback);
    std::println("{} with {} ran on {} ({}) in {}, start-up included", name_of(kernel), got.spell_scalars(),
                 outcome.device, outcome.image, spell_seconds(time.count()));
    cli::flush_output();
  }
  if (checks) result = check_result(got, *wanted, options);

  const bool ok = result.difference.empty();
  if (options.json) {
    print_json({{"kernel", name_of(kernel)},
                {"scalars", got.spell_scalars()},
                {"ok", ok},
                {"device", ran ? Json(outcome.device) : Json()},
                {"image", ran ? Json(outcome.image) : Json()},
                {"fallbacks", outcome.fallbacks},
                {"fallback_reason", fallback},
                {"seconds", time.count()},
                {"checked", checks},
                {"error", checks ? Json(result.error) : Json()},
                {"reason", result.difference}});
  } else if (!ran) {
    cli::complain("berth", result.difference);
  } else if (!has_items) {
    std::println("{} with {} has no items, so nothing ran", name_of(kernel), got.spell_scalars());
  } else if (!checks) {
    std::println("the result was not checked");
  } else {
    const std::string verdict = !ok ? result.difference
                                : result.error == 0
                                    ? "the result equals the reference's"
                                    : std::format("the result matches the reference's, within {:.1e}", result.error);
    std::println("{}", cli::styled(stdout, ok ? cli::Style::good : cli::Style::bad, verdict));
  }
  return ok ? yes : no;
}

} // namespace berth::command
