#include "verification.h"

#include "cli/progress.h"
#include "compare.h"

#include <chrono>
#include <span>

namespace berth::command {
namespace {

constexpr uint32_t guard_bytes = 64 << 10;
constexpr std::chrono::milliseconds slow_reference{300};

// Around the sizes of vectors, subgroups and tiles, with primes between.
constexpr Shape shapes[] = {{1, 1},
                            {2, 5},
                            {3, 2},
                            {31, 5},
                            {33, 37},
                            {64, 8},
                            {65, 3, Shape::wide},
                            {67, 3, Shape::tall},
                            {255, 1},
                            {257, 16},
                            {1000, 5},
                            {2048, 64},
                            {4097, 9},
                            {4099, 2, Shape::wide},
                            {4099, 2, Shape::tall},
                            {16379, 5},
                            {65536, 64},
                            {100003, 37},
                            {300007, 12}};

} // namespace

Verification::Verification(berth_kernel *kernel, const Options &options) : kernel_(kernel), options_(options) {
  const Explanation explanation = explain_call(kernel, {});
  for (const berth_candidate *best : std::span(explanation->candidates, explanation->count))
    for (const berth_candidate *each = best; each != nullptr; each = each->next_image)
      if (each->verdict != std::string_view("rejected")) trials.push_back({each->device, each->image});
}

void Verification::run() {
  if (berth_can_run(kernel_, reference_id) == BERTH_ERROR_INCOMPATIBLE) {
    problem =
        "it has no reference to compare with; give it a body or a `reference` source, and keep reference in --formats";
    return;
  }
  std::string refusal = "no size was tried";
  bool tried = false;
  for (const Shape &shape : shapes) {
    if (shape.items > options_.size.value_or(INT64_MAX)) break;
    std::optional<Workload> input;
    try {
      input.emplace(kernel_, shape, options_.settings);
    } catch (const Error &error) { // The kernel's conditions may rule some sizes out.
      refusal = error.what();
      continue;
    }
    tried = true;
    if (!try_all(*input)) break;
  }
  if (!tried) problem = concat(refusal, "; choose its scalars with --set");
  if (trials.empty() && problem.empty()) problem = "no allowed device can run it";
}

bool Verification::try_all(Workload &input) {
  input.generate(Pages::quick, guard_bytes);
  const std::string scalars = input.spell_scalars(), with = concat("with ", scalars, ": ");
  Workload wanted = input;
  cli::Progress::step(concat(scalars, " on the reference"));
  const auto start = std::chrono::steady_clock::now();
  if (const berth_status status = run_on(reference_id, nullptr, wanted); status != BERTH_OK) {
    // No other device is given a call that the reference finds fault with.
    problem = concat("on the reference, ", with, berth_last_error(),
                     status == BERTH_ERROR_ASSERTION ? "; choose the input's range with --set ARRAY=LOW:HIGH" : "");
    return false;
  }
  const bool is_slow = std::chrono::steady_clock::now() - start > slow_reference;
  for (Trial &trial : trials) {
    if (!trial.failure.empty()) continue;
    cli::Progress::step(concat(scalars, " on ", trial.device));
    Workload got = input;
    const bool ran = run_on(trial.device.c_str(), trial.image, got) == BERTH_OK;
    const Comparison result = ran ? compare(got, wanted, options_.tolerance) : Comparison{berth_last_error()};
    ++trial.runs;
    trial.error = std::max(trial.error, result.error);
    trial.is_wrong = ran && !result.difference.empty();
    if (!result.difference.empty()) trial.failure = with + result.difference;
  }
  return !is_slow;
}

} // namespace berth::command
