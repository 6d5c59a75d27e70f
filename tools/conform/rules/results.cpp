// What is checked through libberth, as a program would meet the plugin.
#include "../../command/verification.h"
#include "../channel.h"
#include "../exam.h"

#include "os/process.h"
#include "signature/words.h"

namespace berth::conform {
namespace {

using namespace command;

// Only the plugin's devices are allowed, and nothing of the user's settings or cache has a say.
OwnedRuntime open_host(Exam &exam, const std::string &devices, const char *isolate) {
  berth_options options = BERTH_OPTIONS_INIT;
  options.devices = devices.c_str();
  options.isolate = isolate;
  options.cache_dir = "off";
  options.quarantine = "";
  options.local_rank = "off";
  options.log = [](void *, uint32_t, const char *) {};
  OwnedRuntime runtime = open_runtime(options);
  if (berth_load_plugin(runtime.get(), exam.path.c_str()) != BERTH_OK) {
    // An installed plugin has its name, and only one in an earlier folder can take that.
    const std::string refusal = berth_last_error();
    const std::string folders = concat(exam.link_folder, ":", os::environment("BERTH_PLUGIN_PATH").value_or(""));
    options.plugin_path = folders.c_str();
    runtime = open_runtime(options);
    const std::string link = exam.link_folder + "/plugin.so";
    require(berth_load_plugin(runtime.get(), link.c_str()) == BERTH_OK, refusal);
  }
  for (const std::string &pack : exam.packs) check(berth_load_plugin(runtime.get(), pack.c_str()));
  return runtime;
}

std::string id_of(Exam &exam, uint32_t device) { return concat(exam.plugin().manifest.name, ":", device); }

void check_results(Exam &exam, const char *rule, const char *isolate, int64_t most_items) {
  const OwnedRuntime runtime = open_host(exam, id_of(exam, exam.device), isolate);
  Options options;
  options.size = most_items;
  options.settings = {
      {"an_i8", "-101"},         {"a_u8", "203"},         {"an_i16", "-30001"},      {"a_u16", "60001"},
      {"an_i32", "-2000000003"}, {"a_u32", "4000000007"}, {"an_i64", "-5000000011"}, {"a_u64", "9000000000000000013"},
      {"an_f16", "-2.75"}};
  size_t agreed = 0;
  std::vector<std::string> left_out;
  for (berth_kernel *kernel : list(runtime.get(), berth_kernel_at)) {
    channel::send(channel::begun, rule);
    Verification verification(kernel, options);
    if (!verification.trials.empty()) verification.run();
    if (!verification.problem.empty()) verification.trials.clear();
    // An image that the backend refused to load, as it may, is no longer a candidate.
    const std::vector<Trial> candidates = Verification(kernel, options).trials;
    const size_t before = agreed;
    for (const Trial &trial : verification.trials) {
      if (trial.failure.empty()) ++agreed;
      else if (std::ranges::count(candidates, trial.image, &Trial::image) != 0)
        fail("the ", trial.image->name, " of ", name_of(kernel), ", ", trial.failure);
    }
    if (agreed == before) left_out.emplace_back(name_of(kernel));
  }
  require(agreed != 0, "no kernel ran; `berth kernels --pack ", exam.path, "` says why");
  exam.note = concat(agreed, agreed == 1 ? " image agrees" : " images agree", left_out.empty() ? "" : "; none ran of ",
                     join(left_out, ", "));
}

void results_program(Exam &exam) { check_results(exam, "results.program", "0", 4099); }

void results_worker(Exam &exam) {
  if (!exam.plugin().manifest.backend->probe) throw Skip{"its manifest says that it loads no driver"};
  check_results(exam, "results.worker", "1", 257);
}

constexpr Rule rules[] = {{"results.program", results_program}, {"results.worker", results_worker}};

} // namespace

std::span<const Rule> result_rules() { return rules; }

void list_devices(Exam &exam) try {
  const OwnedRuntime runtime = open_host(exam, exam.plugin().manifest.name, "0");
  berth_kernel *const any = berth_kernel_at(runtime.get(), 0);
  for (uint32_t index = 0; const berth_device_info *info = exam.subject().device_at(index); ++index) {
    // A GPU that a variable such as CUDA_VISIBLE_DEVICES hides may be somebody else's.
    const std::string id = id_of(exam, index);
    if (berth_can_run(any, id.c_str()) == BERTH_ERROR_NOT_FOUND)
      channel::send(channel::unusable, id, berth_last_error());
    else channel::send(channel::usable, id, info->name);
  }
} catch (const Error &error) {
  channel::send(channel::unusable, "", error.with_remedy());
}

} // namespace berth::conform
