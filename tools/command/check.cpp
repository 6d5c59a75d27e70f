// berth check: the GPU code in any binary, and whether it will run on a device.
#include "check.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cstring>

namespace berth::command {
namespace {

struct CheckOptions {
  std::vector<std::string> files, targets;
  std::optional<std::string> driver, report, devices;
  bool every_image = false;
};

// It may be a pipe, and may never end. The library refuses one that is longer than half of this.
std::string read_report(const std::string &path) {
  const std::unique_ptr<FILE, int (*)(FILE *)> file(std::fopen(path == "-" ? "/dev/stdin" : path.c_str(), "rb"),
                                                    std::fclose);
  std::string text(2 << 20, '\0');
  if (file != nullptr) text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  if (file == nullptr || std::ferror(file.get()) != 0)
    throw Error(BERTH_ERROR_ARGUMENT, concat(path, ": it cannot be read: ", std::strerror(errno)));
  return text;
}

Exit status_of(std::string_view answer) { return answer == "some" || answer == "none" ? no : yes; }

// The answer for several files, from that for the earlier ones and that for the next.
std::string_view combine(std::string_view earlier, std::string_view next) {
  if (earlier.empty() || earlier == next) return next;
  if (earlier == "unreadable" || next == "unreadable") return "unreadable";
  if (status_of(earlier) == no || status_of(next) == no) return "some";
  return "unknown";
}

// The top level of the JSON has all the files' images and devices, each with its file's name.
void add_to_report(Json &report, const std::string &file, Json found) {
  for (const char *list : {"images", "devices"}) {
    for (Json &entry : found[list]) report[list].emplace_back(std::move(entry))["file"] = file;
    found.erase(list);
  }
  report["files"].emplace_back(Json{{"file", file}}).update(found);
}

Exit check_files(berth_check_request request, const CheckOptions &given, bool as_json) {
  Json report{{"answer", ""}, {"files", Json::array()}, {"images", Json::array()}, {"devices", Json::array()}};
  std::string answer;
  const char *gap = "";
  for (const std::string &file : given.files) {
    request.path = file.c_str();
    const berth_check_result *found = nullptr;
    const berth_status status = berth_check(&request, &found);
    if (status == BERTH_ERROR_ARGUMENT) check(status); // It would be the same for every file.
    const std::unique_ptr<const berth_check_result, decltype(&berth_free_check_result)> result(found,
                                                                                               berth_free_check_result);
    answer = std::string(combine(answer, result != nullptr ? result->answer : "unreadable"));
    if (result != nullptr && *result->warning != '\0') fmt::print(stderr, "berth: {}: {}\n", file, result->warning);
    if (result == nullptr) {
      std::fflush(stdout);
      fmt::print(stderr, "berth: {}\n", berth_last_error());
      add_to_report(report, file, {{"answer", "unreadable"}, {"reason", berth_last_error()}});
    } else if (as_json) {
      add_to_report(report, file, to_json(*result));
    } else {
      fmt::print("{}", std::exchange(gap, "\n"));
      print_check(file, *result, given.every_image);
    }
  }
  report["answer"] = answer;
  if (as_json) print_json(report);
  return answer == "unreadable" ? bad_usage : status_of(answer);
}

Exit run_check(const CheckOptions &given, const Options &options) {
  const auto text = [](const std::optional<std::string> &option) { return option ? option->c_str() : nullptr; };
  berth_check_request request = BERTH_CHECK_REQUEST_INIT;
  request.driver = text(given.driver);
  request.devices = text(given.devices);
  const std::string targets = CLI::detail::join(given.targets), report = given.report ? read_report(*given.report) : "";
  OwnedRuntime runtime(nullptr, berth_close);
  if (!given.targets.empty()) {
    request.targets = targets.c_str();
  } else if (given.report) {
    request.report = report.data();
    request.report_size = report.size();
  } else {
    berth_options settings = BERTH_OPTIONS_INIT;
    settings.devices = request.devices;
    runtime = open_runtime(settings);
    request.runtime = runtime.get();
  }
  return check_files(request, given, options.json);
}

} // namespace

Action declare_check(CLI::App &subcommand) {
  const auto given = std::make_shared<CheckOptions>();
  subcommand.add_option("files", given->files, "Executables, libraries, objects, archives, packs or single images")
      ->required()
      ->type_name("FILE");
  CLI::Option *const target =
      subcommand.add_option("--target", given->targets, "Judge against these CUDA devices, such as sm_86,sm_120")
          ->allow_extra_args(false);
  subcommand.add_option("--driver", given->driver, "Their driver's CUDA version, such as 12.4 (default: new enough)")
      ->needs(target);
  subcommand.add_option("--report", given->report, "Judge against a saved `berth devices --json`, or - for stdin")
      ->type_name("FILE")
      ->excludes(target);
  subcommand.add_option("--devices", given->devices, "Only these of this machine or the report, as BERTH_DEVICES")
      ->excludes(target);
  subcommand.add_flag("--all", given->every_image, "List each image, and the verdict on each module");
  subcommand.footer("Without --target or --report, it judges against this machine's GPUs.\n"
                    "Exit status: 0 all of the code will run, or nothing says otherwise; 1 some or none of it will;\n"
                    "2 a file is unreadable or has no GPU code.");
  return [given](const Options &options) { return run_check(*given, options); };
}

} // namespace berth::command
