// berth-conform REQUEST: what `berth conform` runs. It prints the report.
// berth-conform REQUEST PARENT FOLDER STAGE DEVICE FIRST: a child of that, which alone loads the plugin.
#include "../command/command.h"
#include "../command/table.h"
#include "exam.h"
#include "formats/elf.h"
#include "os/child.h"
#include "progress.h"
#include "request.h"
#include "signature/words.h"
#include "supervisor.h"

#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>

namespace berth::conform {
namespace {

namespace fs = std::filesystem;
using namespace command;

std::string place_in_manual(const std::string &rule) { return "docs/abi.md#" + rule.substr(0, rule.find('.')); }

const char *spell(char result) {
  return result == progress::passed ? "passed" : result == progress::failed ? "failed" : "skipped";
}

void print_as_json(const Request &request, const Supervisor &outcome, bool ok) {
  Json report{{"ok", ok}, {"plugin", request.plugin}, {"devices", Json::array()}, {"untested", outcome.absences}};
  for (const auto &[id, name] : outcome.devices) report["devices"].push_back({{"id", id}, {"name", name}});
  for (const Finding &finding : outcome.findings)
    report["rules"].push_back({{"rule", finding.rule},
                               {"device", finding.device.empty() ? Json() : Json(finding.device)},
                               {"result", spell(finding.result)},
                               {"reason", finding.reason},
                               {"manual", place_in_manual(finding.rule)}});
  print_json(report);
}

void print_as_text(const Supervisor &outcome) {
  std::vector<Row> rows{{"RULE", "DEVICE", "RESULT"}};
  std::map<char, int> counts;
  std::string text, last_reason;
  for (const Finding &finding : outcome.findings) {
    ++counts[finding.result];
    const bool failed = finding.result == progress::failed;
    const bool repeats = finding.reason == std::exchange(last_reason, finding.reason);
    const std::string detail = finding.reason.empty() ? "" : repeats ? ": likewise" : ": " + finding.reason;
    rows.push_back({finding.rule, finding.device, failed ? "FAILED" : spell(finding.result) + detail});
    if (failed)
      text += concat(finding.rule, " is broken", finding.device.empty() ? "" : " on ", finding.device, ": ",
                     finding.reason, "\n  The rule is in ", place_in_manual(finding.rule), "\n\n");
  }
  print_table(rows);
  for (const auto &[id, name] : outcome.devices) text += concat("Tested on ", id, ", ", name, ".\n");
  for (const std::string &absence : outcome.absences)
    text += concat(outcome.devices.empty() ? "There is no device to test: " : "Not tested: ", absence, "\n");
  std::printf("\n%s%d passed, %d failed, %d skipped.\n", text.c_str(), counts[progress::passed],
              counts[progress::failed], counts[progress::skipped]);
}

void check_input(const Request &request) {
  std::vector<std::string> names(std::begin(watched::all), std::end(watched::all));
  for (const Stage stage : {Stage::plugin, Stage::device, Stage::results})
    for (const Rule &rule : rules_of(stage, {})) names.emplace_back(rule.name);
  for (const std::string &chosen : request.rules)
    if (std::ranges::none_of(names, [&](const std::string &name) { return is_chosen(name, {chosen}); }))
      throw Error(BERTH_ERROR_ARGUMENT, concat("no rule or group is named '", chosen, "'"),
                  "the rules are " + join(names, ", "));
  about(request.plugin, [&] {
    if (Elf(os::MappedFile(request.plugin).bytes()).header.e_type != ET_DYN) damaged("it is not a shared library");
  });
  for (const std::string &pack : request.packs) about(pack, [&] { Plugin{fs::path(pack)}; });
}

sdk::Owner<fs::path> make_link_folder(const std::string &plugin) {
  std::string folder = fs::absolute(fs::temp_directory_path()) / "berth-conform-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr)
    throw Error(BERTH_ERROR_ARGUMENT, concat(folder, " cannot be made: ", os::describe_errno(errno)), "set TMPDIR");
  sdk::Owner<fs::path> owner(folder, [](const fs::path &owned) {
    std::error_code ignored;
    fs::remove_all(owned, ignored);
  });
  fs::create_symlink(plugin, owner.get() / "plugin.so");
  return owner;
}

Exit supervise(Request request) {
  request.packs.push_back(berth_folder() / "conform.so");
  check_input(request);
  request.plugin = fs::absolute(request.plugin);
  const sdk::Owner<fs::path> folder = make_link_folder(request.plugin);
  const auto command = [&](Stage stage, uint32_t device, size_t first) -> std::vector<std::string> {
    return {fs::canonical("/proc/self/exe"),
            nlohmann::json(request).dump(),
            concat(getpid()),
            folder.get(),
            concat(static_cast<int>(stage)),
            concat(device),
            concat(first)};
  };
  Supervisor supervisor(command, request.rules, std::chrono::seconds(request.timeout_seconds));
  supervisor.run(request.device);
  const bool ok = !supervisor.has_failure() && !supervisor.devices.empty();
  if (request.json) print_as_json(request, supervisor, ok);
  else print_as_text(supervisor);
  if (std::fflush(stdout) != 0) throw Error(BERTH_ERROR_ARGUMENT, "the output cannot be written");
  return ok ? yes : no;
}

void sit(const Request &request, char **words) {
  const rlimit no_core{0, 0}; // A crash here is a finding, and must not litter the user's folder.
  setrlimit(RLIMIT_CORE, &no_core);
  os::end_with_parent(std::stoi(words[0]));
  Exam exam;
  exam.path = request.plugin;
  exam.packs = request.packs;
  exam.link_folder = words[1];
  exam.device = std::stoul(words[3]);
  const auto stage = static_cast<Stage>(std::stoi(words[2]));
  const std::vector<Rule> rules = rules_of(stage, request.rules);
  exam.sit(stage, std::span(rules).subspan(std::stoul(words[4])));
}

} // namespace
} // namespace berth::conform

int main(int argc, char **argv) {
  using namespace berth::conform;
  Exit answer = bad_usage;
  berth::guard(
      [&] {
        require(argc == 2 || argc == 7, "berth-conform is started by `berth conform PLUGIN`");
        const auto request = nlohmann::json::parse(argv[1]).get<Request>();
        if (argc == 7) sit(request, argv + 2);
        answer = argc == 7 ? yes : supervise(request);
      },
      [](berth_status, const char *message, const char *remedy, bool) {
        std::fprintf(stderr, "berth: %s%s%s\n", message, remedy[0] != '\0' ? "; " : "", remedy);
      });
  return answer;
}
