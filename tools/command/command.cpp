#include "command.h"

#include <nlohmann/json.hpp>

#include <cstdio>

namespace berth::command {

void check(berth_status status) {
  if (status != BERTH_OK) throw Error(status, berth_last_error());
}

OwnedRuntime open_runtime(const berth_options &options) {
  berth_runtime *runtime = nullptr;
  check(berth_open(&options, &runtime));
  return {runtime, berth_close};
}

std::vector<berth_kernel *> chosen_kernels(berth_runtime *runtime, const Options &options) {
  if (options.kernels.empty()) return list(runtime, berth_kernel_at);
  std::vector<berth_kernel *> kernels;
  for (const std::string &name : options.kernels)
    check(berth_find_kernel(runtime, name.c_str(), &kernels.emplace_back()));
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
