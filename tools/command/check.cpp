// berth check: the GPU code in any binary, and whether it will run on a device.
#include "check.h"

#include "cli/progress.h"
#include "cli/terminal.h"
#include "os/file.h"
#include "signature/words.h"

#include <nlohmann/json.hpp>

#include <print>

namespace berth::command {
namespace {

using Result = std::unique_ptr<const berth_check_result, decltype(&berth_free_check_result)>;

// It may be a pipe, and may never end. The library refuses one that is longer than half of this.
std::string read_report(const std::string &path) {
  const std::unique_ptr<FILE, int (*)(FILE *)> file(std::fopen(path == "-" ? "/dev/stdin" : path.c_str(), "rb"),
                                                    std::fclose);
  std::string text(2 << 20, '\0');
  if (file != nullptr) text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  if (file == nullptr || std::ferror(file.get()) != 0)
    throw Error(BERTH_ERROR_ARGUMENT, concat(path, ": it cannot be read: ", os::describe_errno(errno)));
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

// Null if the file is unreadable, and berth_last_error() says why.
Result check_file(berth_check_request request, const std::vector<std::string> &files, size_t index) {
  const cli::Progress progress(
      concat("checking ", files.size() > 1 ? concat("(", cli::position(index, files.size()), ") ") : "", files[index]));
  request.path = files[index].c_str();
  const berth_check_result *found = nullptr;
  const berth_status status = berth_check(&request, &found);
  if (status == BERTH_ERROR_ARGUMENT) check(status); // It would be the same for every file.
  return {found, berth_free_check_result};
}

Exit check_each(const berth_check_request &request, const CheckOptions &given, bool as_json) {
  Json report{{"answer", ""}, {"files", Json::array()}, {"images", Json::array()}, {"devices", Json::array()}};
  std::string answer;
  const char *gap = "";
  for (size_t index = 0; const std::string &file : given.files) {
    const Result result = check_file(request, given.files, index++);
    answer = std::string(combine(answer, result != nullptr ? result->answer : "unreadable"));
    if (result != nullptr && *result->warning != '\0')
      cli::complain("berth", concat(file, ": ", result->warning), "", cli::Style::doubtful);
    if (result == nullptr) {
      cli::complain("berth", berth_last_error());
      add_to_report(report, file, {{"answer", "unreadable"}, {"reason", berth_last_error()}});
    } else if (as_json) {
      add_to_report(report, file, to_json(*result));
    } else {
      std::print("{}", std::exchange(gap, "\n"));
      print_check(file, *result, given.every_image);
    }
  }
  report["answer"] = answer;
  if (as_json) print_json(report);
  return answer == "unreadable" ? bad_usage : status_of(answer);
}

} // namespace

Exit check_files(const Options &options) {
  const CheckOptions &given = options.check;
  berth_check_request request = BERTH_CHECK_REQUEST_INIT;
  request.driver = c_str(given.driver);
  request.devices = c_str(options.devices);
  const std::string targets = join(given.targets, ","), report = given.report ? read_report(*given.report) : "";
  OwnedRuntime runtime(nullptr, berth_close);
  if (!given.targets.empty()) {
    request.targets = targets.c_str();
  } else if (given.report) {
    request.report = report.data();
    request.report_size = report.size();
  } else {
    runtime = open_with(options, request.devices);
    warn_of_misspelt_devices(runtime.get(), options);
    request.runtime = runtime.get();
  }
  return check_each(request, given, options.json);
}

} // namespace berth::command
