// The berth command: its subcommands, and their options.
#include "bench/bench.h"
#include "cli/parser.h"
#include "cli/terminal.h"
#include "manual.h"
#include "signature/words.h"
#include "workload.h"

namespace berth::command {
namespace {

// One that may be given several times, with one value each time.
CLI::Option *add_list(CLI::App &command, const char *name, const char *value, std::vector<std::string> &list,
                      const char *help) {
  return command.add_option(name, list, help)->type_name(value)->allow_extra_args(false);
}

void add_runtime_options(CLI::App &command, Options &options) {
  command.add_option("--devices", options.devices, "Only these, as in BERTH_DEVICES: cuda,vulkan:1,cpu")
      ->type_name("LIST");
  add_list(command, "--pack", "FILE", options.packs, "Also load this kernel pack or plugin");
}

void add_one_kernel(CLI::App &command, Options &options) {
  command.add_option("kernel", options.kernels, "One of those that `berth kernels` lists")
      ->required()
      ->expected(1)
      ->allow_extra_args(false);
  add_runtime_options(command, options);
}

void add_any_kernels(CLI::App &command, Options &options) {
  command.add_option("kernel", options.kernels, "Only these (default: all)");
  add_runtime_options(command, options);
}

void add_input_options(CLI::App &command, Options &options, const char *size_help) {
  const auto size = [&](const std::string &text) { options.size = parse_count(text); };
  command.add_option_function<std::string>("--size", size, size_help)->type_name("N");
  const auto set = [&](const std::vector<std::string> &settings) {
    for (const std::string &setting : settings) {
      const size_t equals = setting.find('=');
      if (equals == std::string::npos)
        throw Error(BERTH_ERROR_ARGUMENT, concat("--set ", setting, " gives no value"), "write NAME=VALUE");
      options.settings[setting.substr(0, equals)] = setting.substr(equals + 1);
    }
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--set", set, "A scalar's value, as in width=7, or an array's range, as in x=0:100")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
}

void add_tolerance(CLI::App &command, Options &options) {
  command
      .add_option("--tolerance", options.tolerance,
                  "The error allowed in a float, as a fraction of the largest in its array (default: by its type)")
      ->type_name("T")
      ->check([](const std::string &text) {
        const double value = parse_signed<double>(text).value_or(-1);
        return value >= 0 && value <= 1e6 ? "" : "it must be a number from 0 to 1e6";
      });
}

void declare_explain(CLI::App &command, Options &options) {
  add_one_kernel(command, options);
  add_input_options(command, options, "Predict the time of a call with this many items, as 16379 or 2^24+3");
}

void declare_run(CLI::App &command, Options &options) {
  add_one_kernel(command, options);
  add_input_options(command, options, "The number of items, as 1000 or 2^24+3 (default: 16379)");
  add_tolerance(command, options);
  command.add_flag("--no-check", options.skips_check, "Leave out the reference, which is slow on a large call");
}

void declare_verify(CLI::App &command, Options &options) {
  add_any_kernels(command, options);
  add_input_options(command, options, "The most items to try");
  add_tolerance(command, options);
}

void declare_bench(CLI::App &command, Options &options) {
  add_any_kernels(command, options);
  add_input_options(command, options, "The number of items (default: 2^26 for most)");
  add_list(command, "--part", "LIST", options.parts, "The parts to time")
      ->check(cli::one_of("part", bench_part_names()))
      ->delimiter(',');
  command.add_option("--plot", options.plot, "Time the choice, and draw time against size as SVG")->type_name("FILE");
  add_list(command, "--baseline", "FILE", options.baselines, "Also time this baseline library among the calls");
}

void declare_check(CLI::App &command, Options &options) {
  CheckOptions &given = options.check;
  command.add_option("file", given.files, "Executables, libraries, objects, archives, packs or single images")
      ->required();
  CLI::Option *const target =
      add_list(command, "--target", "LIST", given.targets, "Judge against these CUDA devices, such as sm_86,sm_120");
  command
      .add_option("--driver", given.driver,
                  "With --target: the driver's CUDA version, such as 12.4 (default: new enough)")
      ->type_name("VERSION")
      ->needs(target);
  command.add_option("--report", given.report, "Judge against a saved `berth devices --json`, or - for stdin")
      ->type_name("FILE")
      ->excludes(target);
  command.add_option("--devices", options.devices, "Only these of this machine or the report, as in BERTH_DEVICES")
      ->type_name("LIST")
      ->excludes(target);
  command.add_flag("--all", given.every_image, "List each image, and the verdict on each module");
}

void declare_conform(CLI::App &command, Options &options) {
  conform::Request &request = options.conform;
  command.add_option("plugin", request.plugin, "The plugin's file")->required()->check(CLI::ExistingFile);
  command.add_option("--device", request.device, "Only the device with this index (default: all)")
      ->type_name("N")
      ->check(CLI::Range(0, 1023));
  add_list(command, "--rule", "LIST", request.rules, "Only these rules or groups of rules")->delimiter(',');
  add_list(command, "--pack", "FILE", request.packs, "Also take kernels and images from this pack")
      ->check(CLI::ExistingFile);
  command.add_option("--timeout", request.timeout_seconds, "The time after which a plugin counts as hanging")
      ->type_name("SECONDS")
      ->check(CLI::Range(1, 1'000'000))
      ->capture_default_str();
}

template <Exit (*work)(berth_runtime *, const Options &)> Exit in_runtime(const Options &options) {
  const OwnedRuntime runtime = open_with(options, c_str(options.devices));
  warn_of_misspelt_devices(runtime.get(), options);
  const Exit answer = work(runtime.get(), options);
  cli::flush_output(); // Before the drivers are closed, which takes a while.
  return answer;
}

struct Subcommand {
  const char *name;
  cli::Notes (*notes)();
  void (*declare)(CLI::App &, Options &);
  Exit (*run)(const Options &);
};

constexpr Subcommand subcommands[] = {{"devices", manual::devices, add_runtime_options, in_runtime<devices>},
                                      {"kernels", manual::kernels, add_any_kernels, in_runtime<kernels>},
                                      {"explain", manual::explain, declare_explain, in_runtime<explain>},
                                      {"run", manual::run, declare_run, in_runtime<run>},
                                      {"verify", manual::verify, declare_verify, in_runtime<verify>},
                                      {"bench", manual::bench, declare_bench, in_runtime<bench>},
                                      {"check", manual::check, declare_check, check_files},
                                      {"conform", manual::conform, declare_conform, hand_over_to_conform}};

Exit parse_and_execute(int argc, char **argv) {
  Options options;
  cli::Parser parser("berth", manual::berth());
  const auto with_json = [&](CLI::App &command) -> CLI::App & {
    command.add_flag_callback("--json", [&] { options.json = true; }, "Write JSON, for programs");
    return command;
  };
  with_json(parser.app);
  for (const Subcommand &subcommand : subcommands)
    subcommand.declare(with_json(parser.add_subcommand(subcommand.name, subcommand.notes())), options);
  if (!parser.parse(argc, argv)) return yes;
  if (options.json) cli::expect_program_on_stdout();
  const auto is_chosen = [&](const Subcommand &subcommand) { return parser.app.got_subcommand(subcommand.name); };
  return std::ranges::find_if(subcommands, is_chosen)->run(options);
}

} // namespace
} // namespace berth::command

int main(int argc, char **argv) {
  using namespace berth::command;
  return exit_status_of([&] { return parse_and_execute(argc, argv); }, no);
}
