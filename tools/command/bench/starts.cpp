// The time from the start of a new program to its first result, with nothing in the cache.
#include "../table.h"
#include "bench.h"
#include "cli/progress.h"
#include "cli/temporary_folder.h"

#include <nlohmann/json.hpp>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>

namespace berth::command {
namespace {

namespace fs = std::filesystem;

constexpr int turns = 5;
constexpr double long_call_seconds = 5;

struct Start {
  std::string job, how;
  std::vector<std::string> command, settings;
  std::vector<double> times = {};
  std::string output = {};
};

std::vector<char *> pointers_to(std::vector<std::string> &texts) {
  std::vector<char *> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string &text) { return text.data(); });
  return pointers;
}

void time_first_line(Start &start) {
  cli::Progress::step(concat(start.job, ", ", start.how, " (", cli::position(start.times.size(), turns), ")"));
  const cli::TemporaryFolder cache("berth-bench");
  std::vector<std::string> environment = start.settings; // The first of a name wins.
  environment.push_back("BERTH_CACHE_DIR=" + cache.path);
  for (char **entry = environ; *entry != nullptr; ++entry) environment.emplace_back(*entry);
  std::array<int, 2> ends{-1, -1};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (pipe2(ends.data(), O_CLOEXEC) == 0) posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t child = 0;
  int status = 0;
  std::array<char, 128> line{};
  start.times.push_back(seconds_of([&] {
    status = posix_spawn(&child, start.command[0].c_str(), &actions, nullptr, pointers_to(start.command).data(),
                         pointers_to(environment).data());
    close(ends[1]);
    if (status == 0 && read(ends[0], line.data(), line.size() - 1) <= 0) line[0] = '\0';
  }));
  if (status == 0) waitpid(child, &status, 0);
  close(ends[0]);
  posix_spawn_file_actions_destroy(&actions);
  if (status != 0) throw Error(BERTH_ERROR_DRIVER, start.command[0] + " failed");
  start.output.assign(line.data(), std::strcspn(line.data(), "\n"));
}

// How many bodies keep the CPU busy for a long call. Their cost is quadratic.
int64_t long_call_bodies(const Options &options) {
  constexpr int64_t bodies = 1 << 15;
  const OwnedRuntime runtime = open_with(options, "cpu");
  Workload workload(kernel_in(runtime.get(), "nbody"), {bodies}, {});
  workload.generate(Pages::typical);
  const std::vector<berth_arg> args = workload.args();
  const double seconds =
      measure({timer_of([&] { check(berth_run(workload.kernel, args.data(), args.size(), nullptr)); })})[0];
  return static_cast<int64_t>(bodies * std::sqrt(long_call_seconds / seconds));
}

std::vector<Start> starts_for(const Devices &devices, const Options &options) {
  const std::string berth = own_folder() / "first-berth", small = "saxpy of 1024";
  std::vector<Start> starts{{small, "automatic", {berth}, {"BERTH_DEVICES="}}};
  for (const berth_device *device : devices) {
    if (device->threads != 0) continue;
    const std::string_view id = device->id;
    const std::string only = concat("BERTH_DEVICES=", id),
                      plain = own_folder() / concat("first-", id.substr(0, id.find(':')));
    starts.push_back({small, std::string(id), {berth}, {only, "BERTH_ISOLATE=0"}});
    starts.push_back({small, concat(id, " in a worker"), {berth}, {only, "BERTH_ISOLATE=1"}});
    if (id.ends_with(":0") && fs::exists(plain))
      starts.push_back({small, concat("plain driver code on ", id), {plain}, {}});
  }
  if (!is_gpu(*devices[0])) return starts;
  const std::string bodies = concat(long_call_bodies(options)), job = "nbody of " + bodies;
  starts.push_back({job, "automatic", {berth, bodies}, {"BERTH_DEVICES="}});
  starts.push_back({job, devices[0]->id, {berth, bodies}, {concat("BERTH_DEVICES=", devices[0]->id)}});
  return starts;
}

} // namespace

Json bench_starts(berth_runtime * /*runtime*/, const Devices &devices, const Options &options) {
  std::vector<Start> starts = starts_for(devices, options);
  std::vector<std::string> reasons(starts.size());
  for (int turn = 0; turn < turns; ++turn)
    for (size_t i = 0; i < starts.size(); ++i)
      if (reasons[i].empty())
        guard([&] { time_first_line(starts[i]); },
              [&](berth_status, const char *message, auto...) { reasons[i] = message; });
  Json results = Json::array();
  for (size_t i = 0; i < starts.size(); ++i) {
    Json &result = results.emplace_back(Json{{"job", starts[i].job}, {"how", starts[i].how}});
    if (reasons[i].empty()) result.update({{"seconds", median(starts[i].times)}, {"ran_on", starts[i].output}});
    else result["reason"] = reasons[i];
  }
  return results;
}

void print_starts(const Json &results) {
  std::vector<Row> rows{{"FIRST CALL", "HOW", "FROM START TO RESULT", "RAN ON"}};
  for (const Json &result : results)
    rows.push_back({result["job"], result["how"], result.contains("seconds") ? spell_seconds(result["seconds"]) : "",
                    result.value("ran_on", result.value("reason", ""))});
  print_table(rows);
}

} // namespace berth::command
