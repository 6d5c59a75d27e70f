// berth bench: runs the parts that were asked for.
#include "bench.h"

#include "../workload.h"

#include <nlohmann/json.hpp>

#include <dlfcn.h>

#include <fstream>

namespace berth::command {
namespace {

namespace fs = std::filesystem;

constexpr double slow_seconds = 0.5, warmed_seconds = 0.015;
constexpr double most_repeats = 100000;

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
  if (!options.parts.empty() || options.plot) return std::ranges::count(options.parts, part) != 0;
  return part == "kernels" || (part != "choice" && options.kernels.empty() && !options.size);
}

[[noreturn]] void refuse_plot(const Options &options) {
  throw Error(BERTH_ERROR_ARGUMENT,
              concat(*options.plot, " cannot be written: ", std::generic_category().message(errno)));
}

} // namespace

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

OwnedRuntime open_with(const Options &options, const char *devices, const char *isolate, const char *cache) {
  berth_options settings = BERTH_OPTIONS_INIT;
  settings.devices = devices;
  settings.isolate = isolate;
  settings.cache_dir = cache;
  OwnedRuntime runtime = open_runtime(settings);
  for (const std::string &pack : options.packs) check(berth_load_plugin(runtime.get(), pack.c_str()));
  return runtime;
}

berth_kernel *kernel_in(berth_runtime *runtime, const char *name) {
  berth_kernel *kernel = nullptr;
  check(berth_find_kernel(runtime, name, &kernel));
  return kernel;
}

fs::path own_folder() {
  Dl_info libberth{};
  dladdr(berth_version(), &libberth);
  return fs::canonical(libberth.dli_fname).parent_path() / "berth";
}

EmptyCache::EmptyCache() : path(fs::temp_directory_path() / "berth-bench-XXXXXX") {
  if (mkdtemp(path.data()) == nullptr)
    throw Error(BERTH_ERROR_ARGUMENT, concat(path, " cannot be made: ", std::generic_category().message(errno)));
}

EmptyCache::~EmptyCache() {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

Exit bench(berth_runtime *runtime, const Options &options) {
  if (options.size == 0)
    throw Error(BERTH_ERROR_ARGUMENT, "a call with no items cannot be timed", "give a --size above 0");
  check_settings(chosen_kernels(runtime, options), options);
  Devices devices = list(runtime, berth_device_at);
  std::erase_if(devices, [](const berth_device *device) { return device->allowed == 0; });
  // Software devices are slow, so they are timed only when the device list is all software.
  const auto is_software = [](const berth_device *device) { return device->info->kind == BERTH_SOFTWARE; };
  if (!std::ranges::all_of(devices, is_software)) std::erase_if(devices, is_software);
  if (devices.empty())
    throw Error(BERTH_ERROR_NO_DEVICE, "BERTH_DEVICES matches no device", "`berth devices` lists them");
  // Before the long wait, and without emptying the file.
  if (options.plot && !std::ofstream(*options.plot, std::ios::app)) refuse_plot(options);

  Json report = Json::object();
  bool has_times = false;
  for (const Part &part : parts) {
    if (!is_wanted(part.name, options)) continue;
    const Json &results = report[part.name] = part.time(runtime, devices, options);
    has_times =
        has_times || std::ranges::any_of(results, [](const Json &result) { return !result.contains("reason"); });
    if (options.json) continue;
    if (report.size() > 1) std::puts("");
    part.print(results);
    std::fflush(stdout);
  }
  if (options.json) print_json(report);
  if (options.plot && !(std::ofstream(*options.plot) << plot(report["choice"]) << std::flush)) refuse_plot(options);
  return has_times ? yes : no;
}

} // namespace berth::command
