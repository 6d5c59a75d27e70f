// berth-conform REQUEST: what `berth conform` runs. It prints the report.
// berth-conform REQUEST PARENT FOLDER STAGE DEVICE FIRST: a child of that, which alone loads the plugin.
#include "../command/command.h"
#include "cli/spelling.h"
#include "cli/temporary_folder.h"
#include "cli/terminal.h"
#include "exam.h"
#include "formats/elf.h"
#include "os/child.h"
#include "report.h"
#include "signature/words.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

namespace berth::conform {
namespace {

namespace fs = std::filesystem;
using namespace command;

void check_rule_names(const std::vector<std::string> &chosen) {
  std::vector<std::string> rules(std::begin(watched::all), std::end(watched::all));
  for (const Stage stage : {Stage::plugin, Stage::device, Stage::results})
    for (const Rule &rule : rules_of(stage, {})) rules.emplace_back(rule.name);
  std::vector<std::string> names = rules;
  for (const std::string &rule : rules) names.emplace_back(group_of(rule));
  for (const std::string &name : chosen) {
    if (std::ranges::contains(names, name)) continue;
    const std::string suggestion = cli::suggest(name, names);
    throw Error(BERTH_ERROR_ARGUMENT, concat("no rule or group is named '", name, "'"),
                suggestion.empty() ? "the rules are " + join(rules, ", ") : suggestion);
  }
}

void check_libraries(const Request &request) {
  about(request.plugin, [&] {
    if (Elf(os::MappedFile(request.plugin).bytes()).header.e_type != ET_DYN) damaged("it is not a shared library");
  });
  for (const std::string &pack : request.packs) about(pack, [&] { Plugin{fs::path(pack)}; });
}

Exit supervise(Request request) {
  request.packs.push_back(own_folder() / "conform.so");
  check_rule_names(request.rules);
  check_libraries(request);
  request.plugin = fs::absolute(request.plugin);
  const cli::TemporaryFolder folder("berth-conform");
  fs::create_symlink(request.plugin, folder.path + "/plugin.so");
  const auto command = [&](Stage stage, uint32_t device, size_t first) -> std::vector<std::string> {
    return {fs::canonical("/proc/self/exe"), request.text(), concat(getpid()), folder.path,
            concat(static_cast<int>(stage)), concat(device), concat(first)};
  };
  Supervisor supervisor(command, request.rules, std::chrono::seconds(request.timeout_seconds));
  if (request.json) cli::expect_program_on_stdout();
  supervisor.run(request.device);
  const bool ok = !supervisor.has_failure() && !supervisor.devices.empty();
  if (request.json) print_as_json(request.plugin, supervisor, ok);
  else print_as_text(supervisor);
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
  return exit_status_of(
      [&] {
        if (argc != 2 && argc != 7)
          throw berth::Error(BERTH_ERROR_ARGUMENT, "berth-conform is started by `berth conform PLUGIN`");
        const Request request = Request::read(argv[1]);
        if (argc == 2) return supervise(request);
        sit(request, argv + 2);
        return yes;
      },
      bad_usage);
}
