// Times each feature through C, C++, the generated functions and the command line, and prints the ratios to C.
#include "scene.h"

#include <berth/berth.hpp>

#include <CLI/CLI.hpp>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <format>
#include <functional>
#include <print>

namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;
using Work = std::function<void(int repeats)>;

enum Input { none, items, file };

struct Feature {
  std::string name;
  const char *title;
  Input input;
  // If the command has it: its words before the input, and what a program must set up to do the same.
  Words command = {};
  scene_stage stage = STAGE_ALL;
};

const Feature features[] = {
    {"open", "open, find a kernel, close", none},
    {"arrays", "run on arrays", items, {"run", "saxpy", "--no-check", "--size"}, STAGE_ARRAYS},
    {"pinned", "run on pinned arrays", items},
    {"buffers", "run on buffers", items},
    {"new-buffer", "make, fill, move, read and free a buffer", items},
    {"new-pinned", "make and free pinned memory", items},
    {"queue", "queue a chain, and finish", items},
    {"event", "mark, and wait", none},
    {"record", "record a chain", items},
    {"replay", "replay a chain, and finish", items},
    {"shared-buffers", "run on shared buffers", items, {}, STAGE_SHARED},
    {"shared-queue", "queue a chain on a shared queue, and finish", items, {}, STAGE_SHARED},
    {"wrap", "wrap memory, and free the buffer", items, {}, STAGE_SHARED},
    {"tensor", "give a tensor, and take it back", items, {}, STAGE_SHARED},
    {"traced", "run on arrays, with a trace", items, {}, STAGE_TRACED},
    {"explain", "explain", items, {"explain", "saxpy", "--size"}, STAGE_KERNEL},
    {"check", "check a file", file, {"check"}, STAGE_RUNTIME},
    {"devices", "list the devices", none, {"devices"}, STAGE_RUNTIME},
};
const Words ways = {"c", "c++", "generated-c", "generated-c++"};

struct Options {
  std::string device, way;
  Words features, files;
  std::vector<int64_t> sizes = {1024, 1 << 24};
  int rounds = 21, repeats = 1;
  bool is_bare = false;
};

job *job_for(const Feature &feature, const std::string &way) {
  for (const feature_jobs *jobs = way.ends_with("++") ? cpp_jobs : c_jobs; jobs->feature != nullptr; ++jobs)
    if (feature.name == jobs->feature) return way.starts_with("generated") ? jobs->generated : jobs->by_hand;
  return nullptr;
}

class Scene {
public:
  Scene(const Options &options, size_t input, scene_stage stage) {
    scene_.device = options.device.c_str();
    scene_.file = options.files.empty() ? "" : options.files[std::min(input, options.files.size() - 1)].c_str();
    scene_.n = options.sizes[std::min(input, options.sizes.size() - 1)];
    scene_.trace = stage == STAGE_TRACED ? trace_.c_str() : "";
    berth::Result<>(open_scene(&scene_, stage)).value();
    if (stage >= STAGE_ALL) adopt_scene(&scene_);
  }
  Scene(const Scene &) = delete;
  Scene &operator=(const Scene &) = delete;
  ~Scene() {
    drop_scene(&scene_);
    close_scene(&scene_);
    unlink(trace_.c_str());
  }

  void warm_up(job *work) const { berth::Result<>(work(&scene_)).value(); }
  // Not inlined, so that a profiler can pick it out.
  [[gnu::noinline]] void repeat(job *work, int repeats) const {
    for (int i = 0; i < repeats; ++i) berth::Result<>(work(&scene_)).value();
  }

private:
  fs::path trace_ = fs::temp_directory_path() / std::format("berth-interfaces-{}.json", getpid());
  scene scene_{};
};

// `most_status` is the highest exit status that is an answer rather than a failure.
Work process(const Words &words, int most_status) {
  return [words, most_status](int repeats) {
    std::vector<char *> argv(words.size() + 1);
    std::ranges::transform(words, argv.begin(),
                           [](const std::string &word) { return const_cast<char *>(word.c_str()); });
    posix_spawn_file_actions_t quiet;
    posix_spawn_file_actions_init(&quiet);
    posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    bool is_done = true;
    for (int i = 0, child = 0, status = 0; i < repeats && is_done; ++i)
      is_done = posix_spawn(&child, argv[0], &quiet, nullptr, argv.data(), environ) == 0 &&
                waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) <= most_status;
    posix_spawn_file_actions_destroy(&quiet);
    if (!is_done) throw std::runtime_error(std::format("the command {} failed", words));
  };
}

double mean_seconds(const Work &work, int repeats) {
  const auto start = std::chrono::steady_clock::now();
  work(repeats);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / repeats;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// Prints the first one's time, and the others' ratios to it. A ratio is taken within each round, in which all have a
// turn of about 4 ms; a different one goes first each time. Slow work gets a third of the rounds.
void compare(const std::string &label, const std::vector<Work> &works, int rounds) {
  for (const Work &work : works)
    if (work) work(1);
  const double once = mean_seconds(works[0], 1);
  const int repeats = static_cast<int>(std::clamp(0.004 / once, 1.0, 1e5));
  std::vector<std::vector<double>> ratios(works.size());
  std::vector<double> firsts, seconds(works.size());
  for (int round = 0; round < (once > 0.05 ? (rounds + 2) / 3 : rounds); ++round) {
    for (size_t turn = 0; turn < works.size(); ++turn)
      if (const size_t i = (turn + round) % works.size(); works[i]) seconds[i] = mean_seconds(works[i], repeats);
    firsts.push_back(seconds[0]);
    for (size_t i = 0; i < works.size(); ++i) ratios[i].push_back(seconds[i] / seconds[0]);
  }
  std::print("| {} | {:.3f} |", label, median(firsts) * 1e6);
  for (size_t i = 1; i < works.size(); ++i)
    std::print(" {} |", works[i] ? std::format("{:.3f}", median(ratios[i])) : "");
  std::println();
  std::fflush(stdout);
}

// Calls `visit(feature, the input's index, the input, the row's label)` for each row that was asked for.
template <class Visit> void each_row(const Options &options, const Visit &visit) {
  for (const Feature &feature : features) {
    if (!options.features.empty() && std::ranges::count(options.features, feature.name) == 0) continue;
    const size_t inputs = feature.input == items  ? options.sizes.size()
                          : feature.input == file ? options.files.size()
                                                  : 1;
    for (size_t i = 0; i < inputs; ++i) {
      const std::string input = feature.input == items  ? std::to_string(options.sizes[i])
                                : feature.input == file ? options.files[i]
                                                        : "";
      const std::string shown = feature.input == file ? std::format("{} kB", fs::file_size(input) / 1000) : input;
      visit(feature, i, input, std::format("{} | {}", feature.title, shown));
    }
  }
}

void in_one_process(const Options &options) {
  std::println("| On {} | Input | C, us | C again | C++ | Generated C | Generated C++ |", options.device);
  std::println("| --- | --- | --- | --- | --- | --- | --- |");
  std::map<std::pair<size_t, scene_stage>, Scene> scenes;
  each_row(options, [&](const Feature &feature, size_t index, const std::string &, const std::string &label) {
    const scene_stage stage = std::max(feature.stage, STAGE_ALL);
    if (stage == STAGE_SHARED && options.device.starts_with("vulkan")) return; // It has no handles.
    const Scene &scene = scenes.try_emplace({index, stage}, options, index, stage).first->second;
    std::vector<Work> works;
    for (const std::string &way : ways) {
      job *const work = job_for(feature, way);
      works.push_back(work != nullptr ? [&scene, work](int repeats) { scene.repeat(work, repeats); } : Work());
    }
    works.insert(works.begin(), works[0]); // Its ratio to itself shows the noise.
    compare(label, works, options.rounds);
  });
}

void in_new_processes(const Options &options) {
  const fs::path self = fs::canonical("/proc/self/exe"), command = self.parent_path() / "../../command/berth";
  std::println("\n| In a new process | Input | C, us | The command | With `--json` |\n| --- | --- | --- | --- | --- |");
  each_row(options, [&](const Feature &feature, size_t, const std::string &input, const std::string &label) {
    if (feature.command.empty()) return;
    Words program{self, options.device, "--bare", "--way", "c", "--feature", feature.name}, words = feature.command;
    if (feature.input != none) {
      program.insert(program.end(), {feature.input == items ? "--size" : "--file", input});
      words.push_back(input);
    }
    words.insert(words.begin(), command);
    words.insert(words.end(), {"--devices", options.device});
    const int most_status = feature.input == file ? 1 : 0;
    const Work plain = process(words, most_status);
    words.emplace_back("--json");
    compare(label, {process(program, 0), plain, process(words, most_status)}, options.rounds);
  });
}

void repeat_alone(const Options &options) {
  each_row(options, [&](const Feature &feature, size_t index, const std::string &, const std::string &) {
    job *const work = job_for(feature, options.way);
    if (work == nullptr) throw std::runtime_error(std::format("{} has no part in {}", options.way, feature.name));
    const Scene scene(options, index,
                      options.is_bare && options.way == "c" ? feature.stage : std::max(feature.stage, STAGE_ALL));
    if (!options.is_bare) scene.warm_up(work);
    scene.repeat(work, options.repeats);
  });
}

// The smallest and the largest.
Words gpu_plugins() {
  Words paths;
  for (const berth_plugin_info *plugin : berth::Runtime::open().value().plugins())
    if (berth::check(plugin->path) && plugin->name != std::string_view("cpu")) paths.emplace_back(plugin->path);
  std::ranges::sort(paths, {}, [](const std::string &path) { return fs::file_size(path); });
  return paths.size() > 2 ? Words{paths.front(), paths.back()} : paths;
}

} // namespace

int main(int argc, char **argv) try {
  Options options;
  Words names;
  for (const Feature &feature : features) names.push_back(feature.name);
  CLI::App app("Times each feature of Berth through each interface, in turns, and prints the ratios to C.");
  app.add_option("device", options.device, "A device's id, such as cpu:0 or cuda:0")->required();
  app.add_option("--feature", options.features, "Only these")->delimiter(',')->check(CLI::IsMember(names));
  app.add_option("--size", options.sizes, "The items of saxpy (default: 1024 and 2^24)")
      ->delimiter(',')
      ->check(CLI::Range(1, 1 << 30));
  app.add_option("--file", options.files, "What to check (default: the GPU plugins)")->check(CLI::ExistingFile);
  app.add_option("--rounds", options.rounds)->check(CLI::Range(1, 10000))->capture_default_str();
  CLI::Option *const way = app.add_option("--way", options.way, "Time nothing: only do it this way, for a profiler")
                               ->check(CLI::IsMember(ways));
  app.add_option("--repeats", options.repeats, "So many times")->needs(way);
  app.add_flag("--bare", options.is_bare, "In C, set up only what the command would, and do not warm up")->needs(way);
  CLI11_PARSE(app, argc, argv);

  if (!options.way.empty()) {
    repeat_alone(options);
    return 0;
  }
  if (options.files.empty()) options.files = gpu_plugins();
  in_one_process(options);
  in_new_processes(options);
  return 0;
} catch (const std::exception &error) {
  std::println(stderr, "interfaces: {}", error.what());
  return 1;
}
