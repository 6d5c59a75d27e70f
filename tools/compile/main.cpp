// berth-compile: from one kernel source to a pack with an image for every backend.
#include "output/pack.h"

#include <CLI/CLI.hpp>

#include <cstdio>

namespace {

using namespace berth;
using namespace berth::compile;

void add_options(CLI::App &app, Request &request) {
  const auto pack_name = [](const std::string &path) {
    return path.ends_with(".so") || path.ends_with(".o") ? ""
                                                         : "it must end in .so, for a plugin folder, or in .o, to link";
  };
  app.set_version_flag("--version", BERTH_VERSION);
  app.add_option("source", request.source, "The kernel source")->required();
  app.add_option("-o,--output", request.output, "NAME.so for a plugin folder, or NAME.o to link into a program")
      ->required()
      ->check(pack_name);
  app.add_option("--header", request.header, "Also write a header with a typed C and C++ function for each kernel");
  app.add_option("--depfile", request.depfile, "Also write the files that were read, as a Makefile rule");
  app.add_option("--name", request.name, "The pack's name (default: the source's)");
  app.add_option("--symbol", request.symbol,
                 "The name of its entry (default: berth_pack_NAME, or berth_plugin in a .so)");
  app.add_option("--formats", request.formats, "Only these (default: all whose compiler is installed)")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(std::vector<std::string>(all_formats.begin(), all_formats.end())));
  app.add_option("--cuda-targets", request.cuda_targets, "Such as sm_86,sm_90a; PTX is made for the oldest")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--nvcc", request.nvcc, "The CUDA compiler")->capture_default_str();
  app.add_option("--glslc", request.glslc, "The GLSL compiler")->capture_default_str();
  app.add_option("--cxx", request.cxx, "The C++ compiler")->envname("CXX")->capture_default_str();
  app.add_option("--cxx-flag", request.cxx_flags, "One more flag for it, as in --cxx-flag=-g")->allow_extra_args(false);
  app.add_option("--backend", request.backend, "A manifest's JSON, to make the entry of a backend's plugin");
  app.add_option("--keep", request.keep, "Work in this folder, and leave the generated sources there");
  app.footer("Examples:\n"
             "  berth-compile blur.berth -o blur.so                  a pack for a plugin folder\n"
             "  berth-compile blur.berth -o blur.o --header blur.h   a pack to link into a program\n"
             "Exit status: 0 done, 1 an error in the source or from a compiler, 2 bad usage.");
}

} // namespace

int main(int argc, char **argv) {
  int usage_status = 0;
  const berth_status status = guard(
      [&] {
        Request request;
        CLI::App app("Compiles a kernel source into a pack with an image for every backend.", "berth-compile");
        add_options(app, request);
        try {
          app.parse(argc, argv);
        } catch (const CLI::ParseError &error) {
          usage_status = app.exit(error) == 0 ? 0 : 2;
          return;
        }
        Pack(std::move(request)).build();
      },
      [](berth_status, const char *message, const char *remedy, bool) {
        const bool has_place = std::string_view(message).find(": error: ") < std::string_view(message).find('\n');
        std::fprintf(stderr, "%s%s%s%s\n", has_place ? "" : "berth-compile: ", message, remedy[0] != '\0' ? "; " : "",
                     remedy);
      });
  return status == BERTH_OK ? usage_status : 1;
}
