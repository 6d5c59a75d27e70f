// The berth command.
#include "workload.h"

#include <CLI/CLI.hpp>

#include <cstdio>

namespace {

using namespace berth;
using namespace berth::command;

struct Subcommand {
  enum Kernels { none, one, any };
  const char *name;
  Exit (*run)(berth_runtime *, const Options &);
  Kernels kernels;
  const char *size_help; // Null if it makes no call.
  const char *help;
};

constexpr Subcommand subcommands[] = {
    {"devices", devices, Subcommand::none, nullptr,
     "List the devices, and each plugin with the reason if it did not load"},
    {"kernels", kernels, Subcommand::any, nullptr, "Show which image of each kernel each device would run"},
    {"explain", explain, Subcommand::one, "Predict the time of a call with this many items",
     "Say which device would run a kernel, and why no other"},
    {"run", run, Subcommand::one, "The number of items (default: 16379)",
     "Run a kernel on generated input, and check it against the reference"},
    {"verify", verify, Subcommand::any, "The most items to try",
     "Check every image on every device against the reference, at awkward sizes"},
    {"bench", bench, Subcommand::any, "The number of items (default: 2^26 for most)",
     "Time kernels, calls and the automatic choice beside their baselines"}};

struct Standalone {
  const char *name;
  Action (*declare)(CLI::App &);
  const char *help;
};

constexpr Standalone standalones[] = {
    {"check", declare_check, "List the GPU code in any binary, and say whether it will run on a device"},
    {"conform", declare_conform, "Check that a backend's plugin keeps every rule of the ABI"}};

void add_subcommand(CLI::App &app, const Subcommand &subcommand, Options &options) {
  CLI::App &sub = *app.add_subcommand(subcommand.name, subcommand.help);
  sub.add_flag("--json", options.json, "Write JSON, for programs");
  sub.add_option("--devices", options.devices, "As BERTH_DEVICES, such as cuda,vulkan:1,cpu");
  sub.add_option("--pack", options.packs, "Also load this kernel pack or plugin")->allow_extra_args(false);
  if (subcommand.kernels == Subcommand::one)
    sub.add_option("kernel", options.kernels, "The kernel's name")->required()->expected(1)->allow_extra_args(false);
  if (subcommand.kernels == Subcommand::any) sub.add_option("kernels", options.kernels, "Only these (default: all)");
  if (subcommand.size_help == nullptr) return;
  sub.add_option_function<std::string>(
         "--size", [&](const std::string &text) { options.size = parse_count(text); }, subcommand.size_help)
      ->type_name("N");
  const auto set = [&](const std::vector<std::string> &settings) {
    for (const std::string &setting : settings) {
      const size_t equals = setting.find('=');
      if (equals == std::string::npos) throw CLI::ValidationError("--set", "write NAME=VALUE");
      options.settings[setting.substr(0, equals)] = setting.substr(equals + 1);
    }
  };
  sub.add_option_function<std::vector<std::string>>(
         "--set", set, "A scalar's value, as in width=7, or an array's range, as in x=0:100")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  if (subcommand.run == run || subcommand.run == verify)
    sub.add_option("--tolerance", options.tolerance,
                   "The error allowed in a float, as a fraction of its array's largest")
        ->check(CLI::Range(0.0, 1e6));
  if (subcommand.run != bench) return;
  sub.add_option("--part", options.parts, "What to time (default: all but choice; with a kernel or a size, kernels)")
      ->check(CLI::IsMember({"kernels", "calls", "starts", "choice"}))
      ->delimiter(',')
      ->allow_extra_args(false);
  sub.add_option("--plot", options.plot, "Time the choice, and draw time against size in this SVG file");
  sub.add_option("--baseline", options.baselines, "Also time this baseline library")->allow_extra_args(false);
}

Exit flushed(Exit answer) {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw Error(BERTH_ERROR_ARGUMENT, "the output cannot be written");
  return answer;
}

Exit execute(const Subcommand &subcommand, const Options &options) {
  berth_options settings = BERTH_OPTIONS_INIT;
  settings.devices = options.devices ? options.devices->c_str() : nullptr;
  const OwnedRuntime runtime = open_runtime(settings);
  for (const std::string &pack : options.packs)
    if (berth_load_plugin(runtime.get(), pack.c_str()) != BERTH_OK)
      throw Error(BERTH_ERROR_ARGUMENT, berth_last_error());
  return flushed(subcommand.run(runtime.get(), options)); // Before the drivers are closed, which takes a while.
}

Exit parse_and_execute(int argc, char **argv) {
  Options options;
  CLI::App app("Runs compute kernels on whichever device fits, and says why.", "berth");
  app.set_version_flag("--version", berth_version());
  app.add_flag("--json", options.json, "Write JSON, for programs");
  app.require_subcommand(0, 1);
  app.footer("Examples:\n"
             "  berth explain saxpy --size 2^26\n"
             "  berth run conv1d --devices vulkan --set width=9\n"
             "  berth bench saxpy nbody --plot times.svg\n"
             "  berth verify blur --pack blur.so\n"
             "  berth check libmine.so --target sm_120\n"
             "  berth conform berth-mine.so\n"
             "Exit status: 0 yes, 1 no, 2 bad usage or unreadable input.");
  for (const Subcommand &subcommand : subcommands) add_subcommand(app, subcommand, options);
  std::map<const CLI::App *, Action> actions;
  for (const Standalone &standalone : standalones) {
    CLI::App *const sub = app.add_subcommand(standalone.name, standalone.help);
    sub->add_flag("--json", options.json, "Write JSON, for programs");
    actions[sub] = standalone.declare(*sub);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError &error) {
    return app.exit(error) == 0 ? yes : bad_usage;
  }
  for (const Subcommand &subcommand : subcommands)
    if (app.got_subcommand(subcommand.name)) return execute(subcommand, options);
  for (const auto &[sub, action] : actions)
    if (sub->parsed()) return flushed(action(options));
  std::fputs(app.help().c_str(), stderr);
  return bad_usage;
}

} // namespace

int main(int argc, char **argv) {
  Exit answer = no;
  const berth_status status =
      guard([&] { answer = parse_and_execute(argc, argv); },
            [](berth_status, const char *message, const char *remedy, bool) {
              std::fprintf(stderr, "berth: %s%s%s\n", message, remedy[0] != '\0' ? "; " : "", remedy);
            });
  return status == BERTH_ERROR_ARGUMENT || status == BERTH_ERROR_NOT_FOUND ? bad_usage : answer;
}
