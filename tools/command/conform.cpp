// berth conform: hands over to berth-conform, which calls a plugin directly and so needs more than the public API.
#include "../conform/request.h"
#include "command.h"

#include <CLI/CLI.hpp>

#include <dlfcn.h>
#include <unistd.h>

#include <filesystem>

namespace berth::command {
namespace {

std::string as_text(const conform::Request &request) try {
  return nlohmann::json(request).dump();
} catch (const nlohmann::json::type_error &) {
  throw Error(BERTH_ERROR_ARGUMENT, "a path or a rule's name is not UTF-8", "rename the file, or link to it");
}

} // namespace

Action declare_conform(CLI::App &subcommand) {
  const auto request = std::make_shared<conform::Request>();
  subcommand.add_option("plugin", request->plugin, "The plugin's file")->required()->check(CLI::ExistingFile);
  subcommand.add_option("--device", request->device, "Only the device with this index (default: all)")
      ->check(CLI::Range(0, 1023));
  subcommand.add_option("--rule", request->rules, "Only these rules or groups, such as memory,launch.range")
      ->delimiter(',')
      ->allow_extra_args(false);
  subcommand.add_option("--pack", request->packs, "Also take kernels and images from this pack")
      ->check(CLI::ExistingFile)
      ->allow_extra_args(false);
  subcommand.add_option("--timeout", request->timeout_seconds, "The seconds after which a plugin counts as hanging")
      ->check(CLI::Range(1, 1'000'000))
      ->capture_default_str();
  return [request](const Options &options) -> Exit {
    request->json = options.json;
    Dl_info libberth{};
    dladdr(berth_version(), &libberth);
    const std::string program = std::filesystem::path(libberth.dli_fname).parent_path() / "berth/berth-conform";
    execl(program.c_str(), program.c_str(), as_text(*request).c_str(), nullptr);
    throw Error(BERTH_ERROR_ARGUMENT, concat(program, " cannot start: ", std::generic_category().message(errno)),
                "reinstall Berth");
  };
}

} // namespace berth::command
