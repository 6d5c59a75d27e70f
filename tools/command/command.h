// What the subcommands of `berth` share. They reach the runtime through the public C API alone.
#pragma once

#include "../conform/request.h"

#include <berth/berth.h>
#include <berth/sdk/error.hpp>

#include <nlohmann/json_fwd.hpp>

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

namespace berth::command {

using Json = nlohmann::ordered_json;

enum Exit { yes = 0, no = 1, bad_usage = 2 };

struct CheckOptions {
  std::vector<std::string> files, targets;
  std::optional<std::string> driver, report;
  bool every_image = false;
};

struct Options {
  bool json = false;
  std::optional<std::string> devices;
  std::vector<std::string> packs;
  std::vector<std::string> kernels;
  std::optional<int64_t> size;
  std::map<std::string, std::string> settings; // From --set NAME=VALUE.
  std::optional<double> tolerance;
  bool skips_check = false;                  // Of `run`.
  std::vector<std::string> parts, baselines; // Of `bench`, as is the next.
  std::optional<std::string> plot;
  CheckOptions check;
  conform::Request conform;

  const char *devices_source() const { return devices ? "--devices" : "BERTH_DEVICES"; }
};

inline const char *c_str(const std::optional<std::string> &text) { return text ? text->c_str() : nullptr; }

// The body of main: flushes stdout after `body`, and reports what it throws. That gives `bad_usage` if the input is
// at fault, and otherwise `failure`.
Exit exit_status_of(const std::function<Exit()> &body, Exit failure);

// berth/, beside libberth.
std::filesystem::path own_folder();

// Throws with berth_last_error() unless the status is OK.
void check(berth_status status);

using OwnedRuntime = std::unique_ptr<berth_runtime, decltype(&berth_close)>;
OwnedRuntime open_runtime(const berth_options &options);
// With the packs of the command line. Null settings are as the environment says.
OwnedRuntime open_with(const Options &options, const char *devices, const char *isolate = nullptr,
                       const char *cache = nullptr);
void warn_of_misspelt_devices(berth_runtime *runtime, const Options &options);

// All that one of the berth_*_at functions lists.
template <class Owner, class At> auto list(Owner owner, At at) {
  std::vector<decltype(at(owner, 0))> items;
  while (const auto item = at(owner, items.size())) items.push_back(item);
  return items;
}

using Devices = std::vector<const berth_device *>;
// Asks the drivers, with a progress line in case one is slow.
Devices all_devices(berth_runtime *runtime);

// Throws ERROR_NOT_FOUND, with a suggestion.
berth_kernel *kernel_in(berth_runtime *runtime, const char *name);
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
Exit check_files(const Options &options);
Exit hand_over_to_conform(const Options &options);

} // namespace berth::command
