// Whole calls over a range of sizes: on each device alone, and left to the automatic choice.
#include "../table.h"
#include "bench.h"
#include "cli/progress.h"
#include "cli/temporary_folder.h"

#include <nlohmann/json.hpp>

#include <format>

namespace berth::command {
namespace {

constexpr int64_t least_items = 1 << 6, most_items = 1 << 28, step = 4;
constexpr double most_cpu_seconds = 1;
// The choice is given this many calls to find its way, or this long if that is more.
constexpr int learning_calls = 10;
constexpr double learning_seconds = 0.01;
constexpr int rounds = 11;
constexpr double round_seconds = 0.002;

class Sweep {
public:
  Sweep(berth_runtime *runtime, const Devices &devices, const Options &options) : devices_(devices), options_(options) {
    std::string without_the_rest;
    for (const berth_device *device : list(runtime, berth_device_at))
      if (device->allowed == 0) without_the_rest += concat("-", device->id, ",");
    runtimes_.push_back(open_with(options, without_the_rest.c_str(), nullptr, cache_.path.c_str()));
    for (const berth_device *device : devices) runtimes_.push_back(open_with(options, device->id));
  }

  void run(const char *name, Json &results) const {
    std::vector<int64_t> sizes{options_.size.value_or(most_items)};
    while (sizes.back() / step >= least_items) sizes.push_back(sizes.back() / step);
    double last_seconds = 0, growth = step;
    for (auto size = sizes.rbegin(); size != sizes.rend() && last_seconds * growth <= most_cpu_seconds; ++size) {
      Json &result = results.emplace_back(Json{{"kernel", name}, {"items", *size}});
      cli::Progress::step(concat(name, " of ", *size, " items"));
      try {
        const double seconds = time_size(name, *size, size == sizes.rbegin(), result);
        growth = last_seconds != 0 ? std::max(seconds / last_seconds, double{step}) : step;
        last_seconds = seconds;
      } catch (const Error &error) {
        result["reason"] = error.what();
        return;
      }
    }
  }

private:
  // Returns the time on the last device, which is the CPU if there is one.
  double time_size(const char *name, int64_t items, bool is_first, Json &result) const {
    berth_kernel *const automatic = kernel_in(runtimes_[0].get(), name);
    Workload workload(automatic, usual_shape(name, items), options_.settings);
    workload.generate(Pages::typical);
    const std::vector<berth_arg> args = workload.args();
    berth_outcome outcome = BERTH_OUTCOME_INIT;
    const auto timer_in = [&](berth_kernel *kernel) {
      return timer_of([&args, &outcome, kernel] { check(berth_run(kernel, args.data(), args.size(), &outcome)); });
    };
    std::vector<Timer> timers{timer_in(automatic)};
    std::vector<const char *> ids;
    for (size_t i = 0; i < devices_.size(); ++i) {
      berth_kernel *const kernel = kernel_in(runtimes_[i + 1].get(), name);
      if (berth_run(kernel, args.data(), args.size(), nullptr) != BERTH_OK) continue;
      ids.push_back(devices_[i]->id);
      timers.push_back(timer_in(kernel));
      // Warm means that the drivers are started and the images loaded. A call that is placed teaches the choice
      // nothing.
      const berth_placement placement{sizeof placement, 0, devices_[i]->id, nullptr, 0};
      if (is_first) check(berth_run_on(automatic, &placement, args.data(), args.size(), nullptr));
    }
    double learnt = 0;
    for (int calls = 0; calls < learning_calls || learnt < learning_seconds; ++calls) learnt += timers[0](1);
    const std::vector<double> times =
        measure(timers, learnt > 10 * learning_seconds ? rounds / 2 : rounds, round_seconds);
    timers[0](1);
    result.update({{"seconds", times[0]}, {"chosen", outcome.device}, {"devices", Json::object()}});
    for (size_t i = 0; i < ids.size(); ++i) result["devices"][ids[i]] = times[i + 1];
    result["of_best"] = times[0] / *std::min_element(times.begin() + (ids.empty() ? 0 : 1), times.end());
    return times.back();
  }

  const Devices &devices_;
  const Options &options_;
  const cli::TemporaryFolder cache_{"berth-bench"};
  std::vector<OwnedRuntime> runtimes_; // The automatic one, and then one for each device.
};

} // namespace

Json bench_choice(berth_runtime *runtime, const Devices &devices, const Options &options) {
  const Sweep sweep(runtime, devices, options);
  Json results = Json::array();
  for (berth_kernel *kernel : chosen_kernels(runtime, options)) sweep.run(name_of(kernel), results);
  return results;
}

void print_choice(const Json &results) {
  Row ids;
  for (const Json &result : results)
    if (const auto found = result.find("devices"); found != result.end())
      for (const auto &entry : found->items())
        if (std::ranges::count(ids, entry.key()) == 0) ids.push_back(entry.key());
  std::vector<Row> rows{{"KERNEL", "ITEMS"}};
  rows[0].append_range(ids);
  rows[0].insert(rows[0].end(), {"AUTOMATIC", "OF THE BEST", "CHOSEN"});
  for (const Json &result : results) {
    Row &row = rows.emplace_back(Row{result["kernel"].get<std::string>(), result["items"].dump()});
    const bool failed = result.contains("reason");
    for (const std::string &id : ids)
      row.push_back(!failed && result["devices"].contains(id) ? spell_seconds(result["devices"][id]) : "");
    if (failed) row.insert(row.end(), {"", "", result["reason"]});
    else
      row.insert(row.end(), {spell_seconds(result["seconds"]), std::format("{:.2f}", result["of_best"].get<double>()),
                             result["chosen"]});
  }
  print_table(rows);
}

} // namespace berth::command
