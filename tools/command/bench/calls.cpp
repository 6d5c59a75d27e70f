// saxpy through each of the ways to call it, in turn with the baselines doing the same job.
#include "../../bench/baseline.h"
#include "../table.h"
#include "bench.h"
#include "cli/progress.h"

#include <nlohmann/json.hpp>

#include <dlfcn.h>
#include <unistd.h>

#include <format>
#include <print>
#include <random>

namespace berth::command {
namespace {

namespace fs = std::filesystem;

constexpr int64_t small = 1 << 10, middling = 1 << 20, large = 1 << 26;
constexpr float factor = 0.7F;
// Differences of a few parts in a hundred are the point of some jobs, so there are many short rounds.
constexpr int rounds = 15;
constexpr double round_seconds = 0.005;

std::map<std::string, baseline_timer *> load_baselines(const Options &options) {
  std::map<std::string, baseline_timer *> baselines;
  const auto load = [&](const fs::path &path) {
    void *const library = dlopen(fs::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
    void *const timer = library != nullptr ? dlsym(library, "time_baseline") : nullptr;
    if (timer != nullptr) baselines[path.stem()] = reinterpret_cast<baseline_timer *>(timer);
    return timer != nullptr;
  };
  // One of these that does not load has no driver here.
  for (const fs::path &path : fs::directory_iterator(own_folder()))
    if (path.filename().native().starts_with("plain-")) load(path);
  for (const std::string &path : options.baselines)
    if (!load(path)) throw Error(BERTH_ERROR_ARGUMENT, concat("the baseline cannot be used: ", dlerror()));
  return baselines;
}

// Khronos's OpenCL loader cuts OCL_ICD_FILENAMES up in place, which would hide drivers from the probes that follow.
template <class Work> double keeping_environment(Work &&work) {
  std::map<char *, std::string> before;
  for (char **entry = environ; *entry != nullptr; ++entry) before[*entry] = *entry;
  const double result = work();
  for (const auto &[entry, text] : before) std::ranges::copy(text, entry);
  return result;
}

// One runtime, with all that a job needs in it.
class Subject {
public:
  Subject(const Options &options, const char *device, const char *isolate)
      : runtime_(open_with(options, device, isolate)), saxpy_(kernel_in(runtime_.get(), "saxpy")),
        device_(*device != '\0' ? device : nullptr) {}

  // What a timer makes is freed with it.
  Timer host_to_host(const baseline_job &job) const {
    return timer_of([saxpy = saxpy_, args = args_for(job.n, berth_array(job.x, job.n, BERTH_F32),
                                                     berth_array(job.y, job.n, BERTH_F32))] {
      if (const berth_status status = berth_run(saxpy, args.data(), args.size(), nullptr); status != BERTH_OK)
        check(status);
    });
  }

  Timer pinned(const baseline_job &job) const {
    void *data = nullptr;
    check(berth_allocate_pinned(runtime_.get(), 2 * static_cast<size_t>(job.n) * sizeof(float), &data));
    const std::shared_ptr<void> owner(data,
                                      [runtime = runtime_.get()](void *owned) { berth_free_pinned(runtime, owned); });
    baseline_job moved = job;
    moved.y = std::copy_n(job.x, job.n, moved.x = static_cast<float *>(data));
    std::copy_n(job.y, job.n, moved.y);
    return [owner, timer = host_to_host(moved)](uint32_t repeats) { return timer(repeats); };
  }

  Timer new_buffer(const baseline_job &job) const {
    return timer_of([this, job, y = buffer(job.n, job.y)] {
      const Buffer x = buffer(job.n, job.x);
      check(berth_run(saxpy_, args_for(job.n, x, y).data(), 4, nullptr));
    });
  }

  Timer launch(const baseline_job &job) const {
    return timer_of([this, x = buffer(job.n, job.x), y = buffer(job.n, job.y), n = job.n] {
      check(berth_run(saxpy_, args_for(n, x, y).data(), 4, nullptr));
    });
  }

  Timer chain(const baseline_job &job) const {
    return [this, job, x = buffer(job.n, job.x), y = buffer(job.n, job.y), queue = make_queue()](uint32_t repeats) {
      const Args args = args_for(job.n, x, y);
      double seconds = 0;
      for (uint32_t turn = 0; turn < repeats; ++turn) {
        seconds += seconds_of([&] {
          for (int i = 0; i < BASELINE_CHAIN_LENGTH; ++i) check(berth_enqueue(queue.get(), saxpy_, args.data(), 4));
          if (job.work == BASELINE_CHAIN) check(berth_finish(queue.get()));
        });
        check(berth_finish(queue.get()));
      }
      return seconds / repeats;
    };
  }

  template <bool with_new_scalar> Timer replay(const baseline_job &job) const {
    const Buffer x = buffer(job.n, job.x), y = buffer(job.n, job.y);
    berth_sequence *made = nullptr;
    check(berth_create_sequence(runtime_.get(), &made));
    const std::shared_ptr<berth_sequence> sequence(made, berth_free_sequence);
    for (int i = 0; i < BASELINE_CHAIN_LENGTH; ++i) check(berth_record(made, saxpy_, args_for(job.n, x, y).data(), 4));
    return timer_of([sequence, queue = make_queue(), a = std::make_shared<float>(factor)] {
      if (with_new_scalar) check(berth_set_scalar(sequence.get(), 0, 1, berth_f32(*a = -*a)));
      check(berth_replay(queue.get(), sequence.get()));
      check(berth_finish(queue.get()));
    });
  }

private:
  using Args = std::array<berth_arg, 4>;
  using Buffer = std::shared_ptr<berth_buffer>;

  static Args args_for(int64_t n, berth_arg x, berth_arg y) { return {berth_i64(n), berth_f32(factor), x, y}; }
  static Args args_for(int64_t n, const Buffer &x, const Buffer &y) {
    return args_for(n, berth_buffer_arg(x.get()), berth_buffer_arg(y.get()));
  }

  Buffer buffer(int64_t n, const float *content) const {
    berth_buffer *made = nullptr;
    check(berth_create_buffer(runtime_.get(), BERTH_F32, n, &made));
    Buffer owned(made, berth_free_buffer);
    check(berth_write_buffer(made, 0, n, content));
    return owned;
  }

  std::shared_ptr<berth_work_queue> make_queue() const {
    berth_work_queue *made = nullptr;
    check(berth_create_queue(runtime_.get(), device_, &made));
    return {made, berth_free_queue};
  }

  OwnedRuntime runtime_;
  berth_kernel *saxpy_;
  const char *device_;
};

struct Job {
  const char *name;
  Timer (Subject::*timer)(const baseline_job &) const;
  baseline_work work;
  int64_t n;
  int launches = 1;
};

std::vector<Job> jobs_for(const berth_device &device, bool is_automatic, const Options &options) {
  std::vector<Job> jobs;
  const int64_t largest = options.size.value_or(device.info->kind == BERTH_SOFTWARE ? large / 16 : large);
  for (const int64_t n : {int64_t{1}, small, middling, largest})
    if (options.size ? jobs.empty() && n == largest : n != 1 || !is_gpu(device) || is_automatic)
      jobs.push_back({"host to host", &Subject::host_to_host, BASELINE_HOST_TO_HOST, n});
  if (is_gpu(device) && !is_automatic)
    jobs.push_back({"pinned to pinned", &Subject::pinned, BASELINE_HOST_TO_HOST, largest});
  constexpr int chain = BASELINE_CHAIN_LENGTH;
  jobs.insert(jobs.end(), {{"new buffer", &Subject::new_buffer, BASELINE_NEW_BUFFER, middling},
                           {"launch and wait", &Subject::launch, BASELINE_LAUNCH, small},
                           {"queuing a launch", &Subject::chain, BASELINE_ENQUEUE, small, chain},
                           {"chain, queued", &Subject::chain, BASELINE_CHAIN, small, chain},
                           {"chain, recorded", &Subject::replay<false>, BASELINE_CHAIN, small, chain},
                           {"the same, against a graph", &Subject::replay<false>, BASELINE_GRAPH, small, chain},
                           {"the same, with a new scalar", &Subject::replay<true>, BASELINE_GRAPH, small, chain}});
  return jobs;
}

void time_job(const Job &job, const baseline_job &data, const std::vector<Subject> &subjects,
              const std::map<std::string, baseline_timer *> &baselines, Json &result) {
  std::vector<Timer> timers;
  timers.reserve(subjects.size() + baselines.size());
  for (const Subject &subject : subjects) timers.push_back((subject.*job.timer)(data));
  std::vector<std::string> names;
  for (const auto &[name, baseline] : baselines) {
    const Timer timer = [&data, name = name, baseline = baseline](uint32_t repeats) {
      const double seconds = baseline(&data, repeats);
      if (seconds < 0) throw Error(BERTH_ERROR_DRIVER, concat("the baseline ", name, " failed"));
      return seconds;
    };
    if (keeping_environment([&] { return timer(1); }) == 0) continue;
    names.push_back(name);
    timers.push_back(timer);
  }
  const std::vector<double> times = measure(timers, job.n >= large / 4 ? rounds / 3 : rounds, round_seconds);
  result["seconds"] = times[0] / job.launches;
  if (subjects.size() > 1) result["worker_seconds"] = times[1] / job.launches;
  result["baselines"] = Json::object();
  for (size_t i = 0; i < names.size(); ++i) result["baselines"][names[i]] = times[subjects.size() + i] / job.launches;
}

} // namespace

Json bench_calls(berth_runtime * /*runtime*/, const Devices &devices, const Options &options) {
  const std::map<std::string, baseline_timer *> baselines = load_baselines(options);
  std::vector<float> x(static_cast<size_t>(std::max(options.size.value_or(large), middling))), y(x.size());
  std::minstd_rand random(1);
  for (size_t i = 0; i < x.size(); ++i) x[i] = y[x.size() - 1 - i] = static_cast<float>(random() % 2001) / 1000 - 1;

  Json results = Json::array();
  // The automatic choice comes last, beside the baselines of the device that ranks first.
  for (size_t i = 0; i < devices.size() + (options.devices ? 0 : 1); ++i) {
    const bool is_automatic = i == devices.size();
    const berth_device &device = *devices[is_automatic ? 0 : i];
    std::vector<Subject> subjects;
    subjects.emplace_back(options, is_automatic ? "" : device.id, is_automatic ? nullptr : "0");
    if (!is_automatic && device.threads == 0) subjects.emplace_back(options, device.id, "1");
    for (const Job &job : jobs_for(device, is_automatic, options)) {
      cli::Progress::step(concat(job.name, " on ", is_automatic ? "any device" : device.id));
      Json &result = results.emplace_back(
          Json{{"job", job.name}, {"n", job.n}, {"device", is_automatic ? "automatic" : device.id}});
      try {
        time_job(job, {job.work, device.info, job.n, factor, x.data(), y.data()}, subjects, baselines, result);
      } catch (const Error &error) {
        result["reason"] = error.what();
      }
    }
  }
  return results;
}

void print_calls(const Json &results) {
  std::vector<Row> rows{{"SAXPY", "N", "DEVICE", "BERTH", "IN A WORKER", "BASELINE", "RATIO", ""}};
  for (const Json &result : results) {
    Row &row = rows.emplace_back(Row{result["job"], result["n"].dump(), result["device"]});
    for (const char *key : {"seconds", "worker_seconds"})
      row.push_back(result.contains(key) ? spell_seconds(result[key]) : "");
    const Json baselines = result.value("baselines", Json::object());
    const auto best = std::min_element(baselines.begin(), baselines.end());
    if (best == baselines.end()) row.insert(row.end(), {"", "", result.value("reason", "")});
    else
      row.insert(row.end(),
                 {spell_seconds(*best), std::format("{:.2f}x", best->get<double>() / result["seconds"].get<double>()),
                  best.key()});
  }
  print_table(rows);
  std::print("\nThe ratio is the fastest baseline's time over Berth's. A chain is {} launches on the same buffers, and "
             "its time is for each.\n",
             int{BASELINE_CHAIN_LENGTH});
}

} // namespace berth::command
