#include "command.h"

#include "cli/progress.h"
#include "cli/spelling.h"
#include "cli/terminal.h"

#include <nlohmann/json.hpp>

#include <dlfcn.h>

#include <cstdio>

namespace berth::command {

Exit exit_status_of(const std::function<Exit()> &body, Exit failure) {
  Exit answer = failure;
  const berth_status status = guard(
      [&] {
        answer = body();
        cli::flush_output();
      },
      [](berth_status, const char *message, const char *remedy, bool) { cli::complain("berth", message, remedy); });
  return status == BERTH_ERROR_ARGUMENT || status == BERTH_ERROR_NOT_FOUND ? bad_usage : answer;
}

std::filesystem::path own_folder() {
  Dl_info libberth{};
  dladdr(berth_version(), &libberth);
  return std::filesystem::canonical(libberth.dli_fname).parent_path() / "berth";
}

void check(berth_status status) {
  if (status != BERTH_OK) throw Error(status, berth_last_error());
}

OwnedRuntime open_runtime(const berth_options &options) {
  berth_runtime *runtime = nullptr;
  check(berth_open(&options, &runtime));
  return {runtime, berth_close};
}

OwnedRuntime open_with(const Options &options, const char *devices, const char *isolate, const char *cache) {
  berth_options settings = BERTH_OPTIONS_INIT;
  settings.devices = devices;
  settings.isolate = isolate;
  settings.cache_dir = cache;
  OwnedRuntime runtime = open_runtime(settings);
  for (const std::string &pack : options.packs)
    if (berth_load_plugin(runtime.get(), pack.c_str()) != BERTH_OK)
      throw Error(BERTH_ERROR_ARGUMENT, berth_last_error());
  return runtime;
}

Devices all_devices(berth_runtime *runtime) {
  const cli::Progress progress("asking the drivers");
  return list(runtime, berth_device_at);
}

berth_kernel *kernel_in(berth_runtime *runtime, const char *name) {
  berth_kernel *kernel = nullptr;
  const berth_status status = berth_find_kernel(runtime, name, &kernel);
  if (status == BERTH_OK) return kernel;
  std::vector<std::string> names;
  for (const berth_kernel *known : list(runtime, berth_kernel_at)) names.emplace_back(name_of(known));
  throw Error(status, berth_last_error(), status == BERTH_ERROR_NOT_FOUND ? cli::suggest(name, names) : "");
}

std::vector<berth_kernel *> chosen_kernels(berth_runtime *runtime, const Options &options) {
  if (options.kernels.empty()) return list(runtime, berth_kernel_at);
  std::vector<berth_kernel *> kernels;
  kernels.reserve(options.kernels.size());
  for (const std::string &name : options.kernels) kernels.push_back(kernel_in(runtime, name.c_str()));
  return kernels;
}

Explanation explain_call(berth_kernel *kernel, const std::vector<berth_arg> &args) {
  const berth_explanation *explanation = nullptr;
  check(berth_explain(kernel, args.empty() ? nullptr : args.data(), args.size(), &explanation));
  return {explanation, berth_free_explanation};
}

Json to_json(const berth_candidate &candidate) {
  return {{"device", candidate.device},
          {"image", candidate.image != nullptr ? Json(candidate.image->name) : Json()},
          {"verdict", candidate.verdict},
          {"code", candidate.code},
          {"reason", candidate.reason}};
}

// A path or a driver's message may not be UTF-8.
void print_json(const Json &report) { std::puts(report.dump(2, ' ', false, Json::error_handler_t::replace).c_str()); }

} // namespace berth::command
