// berth-compile: from one kernel source to a pack with an image for every backend.
#include "cli/parser.h"
#include "cli/terminal.h"
#include "output/pack.h"
#include "signature/words.h"

namespace {

using namespace berth;
using namespace berth::compile;

// The tests run each example.
cli::Notes notes() {
  return {"Compile a kernel source into a pack with an image for every backend",
          "It has nvcc, glslc and the C++ compiler build the images. A format whose compiler is not installed is left "
          "out with a note, unless --formats names it.",
          {{"berth-compile scale.berth -o scale.so", "Make a pack for a plugin folder, or for `berth run --pack`"},
           {"berth-compile scale.berth -o scale.o --header scale.h --formats opencl-c,cpu",
            "Make a pack of two formats to link into a program, and its header"}},
          {{"0", "The pack was written"}, {"1", "An error in the source, or from a compiler"}, {"2", "Bad usage"}},
          {{"CXX", "The C++ compiler, unless --cxx is given."},
           {"PATH", "Where the compilers are looked for."},
           {"TMPDIR", "Where it works, unless --keep is given."},
           {"NO_COLOR", "Unless it is empty, there is no colour, even on a terminal."},
           {"TERM", "If it is dumb or unset, there is no colour."}},
          {"berth"}};
}

void add_options(CLI::App &app, Request &request) {
  const auto add = [&](const char *name, const char *value, auto &field, const std::string &help) {
    return app.add_option(name, field, help)->type_name(value)->allow_extra_args(false);
  };
  const auto pack_name = [](const std::string &path) {
    return path.ends_with(".so") || path.ends_with(".o") ? ""
                                                         : "it must end in .so, for a plugin folder, or in .o, to link";
  };
  app.add_option("source", request.source, "The kernel source")->required();
  add("-o,--output", "FILE", request.output, "NAME.so for a plugin folder, or NAME.o to link into a program")
      ->required()
      ->check(pack_name);
  add("--header", "FILE", request.header, "Also write a header with a typed C and C++ function for each kernel");
  add("--depfile", "FILE", request.depfile, "Also write the files that were read, as a Makefile rule");
  add("--name", "NAME", request.name, "The pack's name (default: the source's)");
  add("--symbol", "NAME", request.symbol, "The name of its entry (default: berth_pack_NAME, or berth_plugin in a .so)");
  add("--formats", "LIST", request.formats, "Only these of " + join(all_formats, ", "))
      ->delimiter(',')
      ->check(cli::one_of("format", {all_formats.begin(), all_formats.end()}));
  add("--cuda-targets", "LIST", request.cuda_targets, "Such as sm_86,sm_90a, with PTX for the oldest")->delimiter(',');
  add("--nvcc", "PROGRAM", request.nvcc, "The CUDA compiler")->capture_default_str();
  add("--glslc", "PROGRAM", request.glslc, "The GLSL compiler")->capture_default_str();
  add("--cxx", "PROGRAM", request.cxx, "The C++ compiler, in place of CXX")->envname("CXX")->capture_default_str();
  add("--cxx-flag", "FLAG", request.cxx_flags, "One more flag for it, as in --cxx-flag=-g");
  add("--backend", "FILE", request.backend, "A manifest's JSON, to make the entry of a backend's plugin");
  add("--keep", "FOLDER", request.keep,
      "Leave the generated sources in this folder, or if it is not empty, in a new one inside it");
}

// An error with a place in a source starts with that place, as a compiler's does.
void report(berth_status /*code*/, std::string_view message, const char *remedy, bool /*ran*/) {
  constexpr std::string_view mark = ": error";
  const size_t place_end = message.find(concat(mark, ": "));
  if (place_end >= message.find('\n')) cli::complain("berth-compile", message, remedy);
  else cli::complain(message.substr(0, place_end + mark.size()), message.substr(place_end + mark.size() + 2), remedy);
}

} // namespace

int main(int argc, char **argv) {
  Request request;
  bool has_work = false;
  const auto parse = [&] {
    cli::Parser parser("berth-compile", notes());
    add_options(parser.app, request);
    has_work = parser.parse(argc, argv);
    cli::flush_output();
  };
  if (guard(parse, report) != BERTH_OK) return 2;
  return !has_work || guard([&] { Pack(std::move(request)).build(); }, report) == BERTH_OK ? 0 : 1;
}
