#include "latency.h"

#include "table.h"
#include "workload.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <chrono>
#include <cstdio>
#include <filesystem>

namespace berth::command {
namespace {

namespace fs = std::filesystem;

constexpr int launch_rounds = 20, launches = 50, starts = 5;
constexpr int64_t items = 1024;

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// In the program, and in a worker.
std::array<double, 2> time_launches(const berth_device &device) {
  std::vector<OwnedRuntime> runtimes;
  for (const char *isolate : {"0", "1"}) {
    berth_options options = BERTH_OPTIONS_INIT;
    options.isolate = isolate;
    runtimes.push_back(open_runtime(options));
  }
  std::array<std::vector<double>, 2> times;
  const berth_placement placement{sizeof placement, 0, device.id, nullptr, 0};
  for (size_t turn = 0; turn < 2 * launch_rounds; ++turn) {
    berth_kernel *saxpy = nullptr;
    check(berth_find_kernel(runtimes[turn % 2].get(), "saxpy", &saxpy));
    Workload workload(saxpy, {items}, {});
    workload.generate();
    const std::vector<berth_arg> args = workload.args();
    for (int i = 0; i < launches; ++i)
      check(berth_time_kernel(saxpy, &placement, args.data(), args.size(), 1, &times[turn % 2].emplace_back()));
  }
  return {median(times[0]), median(times[1])};
}

// From its start to its first output. The program's path reaches the shell as a variable, so it stays text.
double time_first_line(const std::string &settings, const fs::path &program, const std::string &arguments) {
  setenv("BERTH_BENCH_PROGRAM", program.c_str(), 1);
  const auto start = std::chrono::steady_clock::now();
  FILE *const output = popen(concat(settings, " exec \"$BERTH_BENCH_PROGRAM\" ", arguments).c_str(), "r");
  const bool has_output = output != nullptr && std::fgetc(output) != EOF;
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  while (has_output && std::fgetc(output) != EOF) continue;
  if (output == nullptr || pclose(output) != 0) throw Error(BERTH_ERROR_DRIVER, program.string() + " failed");
  return time.count();
}

fs::path plain_program(berth_runtime *runtime, const berth_device &device) {
  const std::string_view id = device.id, backend = id.substr(0, id.find(':'));
  for (const berth_plugin_info *plugin : list(runtime, berth_plugin_at))
    if (plugin->name == backend && id.ends_with(":0"))
      return fs::path(plugin->path).parent_path().parent_path() / concat("plain-", backend);
  return {};
}

void time_first_results(berth_runtime *runtime, const berth_device &device, Json &result) {
  const fs::path self = fs::canonical("/proc/self/exe"), plain = plain_program(runtime, device);
  const std::string arguments = concat("run saxpy --size ", items, " --devices ", device.id);
  std::map<std::string, std::vector<double>> times;
  for (int i = 0; i < starts; ++i) {
    times["first_result_seconds"].push_back(time_first_line("BERTH_ISOLATE=0", self, arguments));
    times["worker_first_result_seconds"].push_back(time_first_line("BERTH_ISOLATE=1", self, arguments));
    if (fs::exists(plain)) times["plain_first_result_seconds"].push_back(time_first_line("", plain, ""));
  }
  for (const auto &[key, each] : times) result[key] = median(each);
}

} // namespace

Json bench_latency(berth_runtime *runtime, const std::vector<const berth_device *> &devices) {
  Json results = Json::array();
  for (const berth_device *device : devices) {
    if (device->threads != 0) continue;
    Json &result = results.emplace_back(Json{{"device", device->id}});
    try {
      time_first_results(runtime, *device, result);
      const auto [inside, outside] = time_launches(*device);
      result.update({{"launch_seconds", inside}, {"worker_launch_seconds", outside}});
    } catch (const Error &error) {
      result["reason"] = error.what();
    }
  }
  return results;
}

void print_latency(const Json &results) {
  if (results.empty()) return;
  std::vector<Row> rows{
      {"DEVICE", "LAUNCH AND WAIT", "IN A WORKER", "FIRST RESULT", "IN A WORKER", "PLAIN DRIVER CODE", ""}};
  for (const Json &result : results) {
    Row &row = rows.emplace_back(Row{result["device"].get<std::string>()});
    for (const char *key : {"launch_seconds", "worker_launch_seconds", "first_result_seconds",
                            "worker_first_result_seconds", "plain_first_result_seconds"})
      row.push_back(result.contains(key) ? spell_seconds(result[key]) : "");
    row.push_back(result.value("reason", ""));
  }
  fmt::print("\n");
  print_table(rows);
}

} // namespace berth::command
