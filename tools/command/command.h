// What the subcommands of `berth` share. They use nothing but the public C API.
#pragma once

#include <berth/berth.h>
#include <berth/sdk/error.hpp>

#include <nlohmann/json_fwd.hpp>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

namespace CLI {
class App;
}

namespace berth::command {

using Json = nlohmann::ordered_json;

enum Exit { yes = 0, no = 1, bad_usage = 2 };

struct Options {
  bool json = false;
  std::optional<std::string> devices;
  std::vector<std::string> packs;
  std::vector<std::string> kernels;
  std::optional<int64_t> size;
  std::map<std::string, std::string> settings; // From --set NAME=VALUE.
  std::optional<double> tolerance;
  std::vector<std::string> parts, baselines; // Of `bench`, as is the next.
  std::optional<std::string> plot;
};

// Throws with berth_last_error() unless the status is OK.
void check(berth_status status);

using OwnedRuntime = std::unique_ptr<berth_runtime, decltype(&berth_close)>;
OwnedRuntime open_runtime(const berth_options &options);

// All that one of the berth_*_at functions lists.
template <class Owner, class At> auto list(Owner owner, At at) {
  std::vector<decltype(at(owner, 0))> items;
  while (const auto item = at(owner, items.size())) items.push_back(item);
  return items;
}

// The kernels that the command line names, or else all.
std::vector<berth_kernel *> chosen_kernels(berth_runtime *runtime, const Options &options);
inline const char *name_of(const berth_kernel *kernel) { return berth_describe_kernel(kernel)->name; }

// What berth_explain gives for one call, or for any if `args` is empty.
using Explanation = std::unique_ptr<const berth_explanation, decltype(&berth_free_explanation)>;
Explanation explain_call(berth_kernel *kernel, const std::vector<berth_arg> &args);
Json to_json(const berth_candidate &candidate);

void print_json(const Json &report);

Exit devices(berth_runtime *runtime, const Options &options);
Exit kernels(berth_runtime *runtime, const Options &options);
Exit explain(berth_runtime *runtime, const Options &options);
Exit run(berth_runtime *runtime, const Options &options);
Exit verify(berth_runtime *runtime, const Options &options);
Exit bench(berth_runtime *runtime, const Options &options);

// A subcommand that is not about the runtime's kernels declares its own options, and returns what runs it.
using Action = std::function<Exit(const Options &)>;
Action declare_check(CLI::App &subcommand);
Action declare_conform(CLI::App &subcommand);

} // namespace berth::command
