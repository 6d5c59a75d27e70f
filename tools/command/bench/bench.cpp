// berth bench: runs the parts that were asked for.
#include "bench.h"

#include "cli/progress.h"
#include "cli/terminal.h"
#include "os/file.h"
#include "signature/words.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <fstream>

namespace berth::command {
namespace {

constexpr double slow_seconds = 0.5, warmed_seconds = 0.015;
constexpr double most_repeats = 100000;
constexpr int64_t most_table_items = 1 << 16;

struct Part {
  const char *name;
  Json (*time)(berth_runtime *, const Devices &, const Options &);
  void (*print)(const Json &);
};

constexpr Part parts[] = {{"kernels", bench_kernels, print_kernels},
                          {"calls", bench_calls, print_calls},
                          {"starts", bench_starts, print_starts},
                          {"choice", bench_choice, print_choice}};

bool is_wanted(std::string_view part, const Options &options) {
  if (part == "choice" && options.plot) return true;
  if (!options.parts.empty() || options.plot) return std::ranges::contains(options.parts, part);
  return part == "kernels" || (part != "choice" && options.kernels.empty() && !options.size);
}

[[noreturn]] void refuse_plot(const Options &options) {
  throw Error(BERTH_ERROR_ARGUMENT, concat(*options.plot, " cannot be written: ", os::describe_errno(errno)));
}

Json time_part(const Part &part, berth_runtime *runtime, const Devices &devices, const Options &options) {
  const cli::Progress progress(concat("timing ", part.name));
  return part.time(runtime, devices, options);
}

} // namespace

std::vector<std::string> bench_part_names() {
  std::vector<std::string> names;
  for (const Part &part : parts) names.emplace_back(part.name);
  return names;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

std::vector<double> measure(const std::vector<Timer> &timers, int rounds, double round_seconds) {
  std::vector<std::vector<double>> means(timers.size());
  std::vector<double> last(timers.size());
  // The first turn may set things up, and the second only sets the number of repeats.
  for (size_t i = 0; i < timers.size(); ++i) last[i] = timers[i](1);
  for (int round = 0; round <= rounds; ++round) {
    for (size_t i = 0; i < timers.size(); ++i) {
      const bool is_slow = round > 0 && last[i] > slow_seconds;
      // The one before has left other threads awake, and other data in the caches.
      if (!is_slow && last[i] < warmed_seconds) timers[i](1);
      if (!is_slow) last[i] = timers[i](static_cast<uint32_t>(std::clamp(round_seconds / last[i], 1.0, most_repeats)));
      if (round > 0) means[i].push_back(last[i]);
    }
  }
  std::ranges::transform(means, last.begin(), median);
  return last;
}

Shape usual_shape(std::string_view kernel, int64_t items) {
  if (kernel == "matmul") return {items, static_cast<int64_t>(std::sqrt(static_cast<double>(items)))};
  return {items, kernel == "gather" || kernel == "scatter_add" ? std::min(items, most_table_items) : 5};
}

Exit bench(berth_runtime *runtime, const Options &options) {
  if (options.size == 0)
    throw Error(BERTH_ERROR_ARGUMENT, "a call with no items cannot be timed", "give a --size above 0");
  check_settings(chosen_kernels(runtime, options), options);
  Devices devices = all_devices(runtime);
  std::erase_if(devices, [](const berth_device *device) { return device->allowed == 0; });
  // Software devices are slow, so they are timed only when the device list is all software.
  const auto is_software = [](const berth_device *device) { return device->info->kind == BERTH_SOFTWARE; };
  if (!std::ranges::all_of(devices, is_software)) std::erase_if(devices, is_software);
  if (devices.empty())
    throw Error(BERTH_ERROR_NO_DEVICE, concat(options.devices_source(), " matches no device"),
                "`berth devices` lists them");
  // Before the long wait, and without emptying the file.
  if (options.plot && !std::ofstream(*options.plot, std::ios::app)) refuse_plot(options);

  Json report = Json::object();
  bool has_times = false;
  for (const Part &part : parts) {
    if (!is_wanted(part.name, options)) continue;
    const Json &results = report[part.name] = time_part(part, runtime, devices, options);
    has_times =
        has_times || std::ranges::any_of(results, [](const Json &result) { return !result.contains("reason"); });
    if (options.json) continue;
    if (report.size() > 1) std::puts("");
    part.print(results);
    cli::flush_output();
  }
  if (options.json) print_json(report);
  if (options.plot && !(std::ofstream(*options.plot) << plot(report["choice"]) << std::flush)) refuse_plot(options);
  return has_times ? yes : no;
}

} // namespace berth::command
