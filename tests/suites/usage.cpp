// The help, the man pages, and the suggestions for misspelt names.
#include "support/runtime.h"

#include <sstream>

using namespace test;
using Words = std::vector<std::string>;

namespace {

const std::string berth_compile = built("tools/compile/berth-compile");

// The lines under a heading of the help that are indented by two spaces, without those.
Words entries(const std::string &help, const std::string &heading) {
  Words found;
  std::istringstream lines(help.substr(std::min(help.find("\n" + heading + "\n"), help.size() - 1) + 1));
  std::string line;
  for (std::getline(lines, line); std::getline(lines, line) && !line.empty();)
    if (line[2] != ' ') found.push_back(line.substr(2));
  return found;
}

std::string term_of(const std::string &entry) { return entry.substr(0, entry.find("  ")); }

// berth-compile's, berth's, and then each command's.
std::vector<std::pair<std::string, std::string>> all_help() {
  std::vector<std::pair<std::string, std::string>> pages{{"berth-compile", run({berth_compile, "--help"}).out},
                                                         {"berth", berth({"--help"}).out}};
  for (const std::string &entry : entries(pages[1].second, "Commands:"))
    pages.emplace_back("berth " + term_of(entry), berth({term_of(entry), "--help"}).out);
  REQUIRE(pages.size() >= 10);
  return pages;
}

std::string man_page_of(const std::string &command) {
  return built("tools/command/" + command.substr(0, command.find(' ')) + ".1");
}

std::string as_man_shows(const std::string &page) {
  const Result result = run({"groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=500n", page});
  CHECK((result.status == 0 && result.err.empty()));
  return result.out;
}

} // namespace

TEST_SUITE("usage") {
  TEST_CASE("each example in the help works as it is written") {
    const Scratch folder;
    folder.write("scale.berth",
                 "kernel scale(i64 n, f32 a, inout f32 x[n]) over (n) {\n  each_item { x[item] *= a; }\n}\n");
    folder.write("libmine.so", ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry k() { ret; }\n");
    fs::copy(source("tests/check/samples/report.json"), folder / "theirs.json");
    fs::copy(built("docs/examples/berth-template.so"), folder / "berth-mine.so");
    const Environment machine{{"PATH", built("tools/command:") + built("tools/compile:") + std::getenv("PATH")},
                              {"OCL_ICD_VENDORS", "/nonexistent"},
                              {"VK_DRIVER_FILES", "/nonexistent"},
                              {"CUDA_VISIBLE_DEVICES", ""}};
    for (const auto &[command, help] : all_help()) {
      const Words examples = entries(help, "Examples:");
      CHECK_MESSAGE(examples.size() >= 2, command);
      for (const std::string &example : examples) {
        CHECK(example.starts_with(command));
        const Result result = run({"sh", "-c", "cd \"$0\" && " + example, folder.path}, machine);
        CHECK_MESSAGE(result.status == 0, example, "\n", result.out, result.err);
      }
    }
    for (const char *made : {"scale.h", "machine.json", "times.svg"}) CHECK(fs::file_size(folder / made) > 0);
  }

  TEST_CASE("the help fits a terminal, gives the exit statuses, and can be asked for in each usual way") {
    for (const auto &[command, help] : all_help()) {
      INFO(help);
      CHECK(has(help, "\nUsage: " + command + " "));
      CHECK(entries(help, "Exit status:").size() >= 2);
      std::istringstream lines(help);
      for (std::string line; std::getline(lines, line);) CHECK(line.size() <= 80);
    }
    for (const Words &arguments : {Words{"help", "run"}, {"run", "-h"}, {"run", "saxpy", "--help"}})
      CHECK(berth(arguments).out == berth({"run", "--help"}).out);
    CHECK(berth({"--version"}).out == std::string("berth ") + berth_version() + "\n");
    CHECK(run({berth_compile, "--version"}).out == std::string("berth-compile ") + berth_version() + "\n");
    for (const char *program : {"tools/command/berth", "tools/compile/berth-compile"})
      CHECK(run({"sh", "-c", "\"$0\" --help > /dev/full", built(program)}).status == 2);
  }

  TEST_CASE("the man pages have all that the help has, and each variable that the manual lists" *
            doctest::skip(!fs::exists("/usr/bin/groff"))) {
    for (const auto &[command, help] : all_help()) {
      std::string shown = as_man_shows(man_page_of(command));
      if (has(command, " ")) { // Only its own subsection.
        shown.erase(0, shown.find("\n   " + command + "\n"));
        shown.erase(std::min(shown.find("\n   berth ", 1), shown.find("\nEXIT STATUS")));
      }
      for (const char *heading : {"Options:", "Examples:", "Exit status:"})
        for (const std::string &entry : entries(help, heading))
          CHECK_MESSAGE(has(shown, "\n       " + term_of(entry)), command, ": ", entry);
    }
    const std::string shown = as_man_shows(man_page_of("berth"));
    std::istringstream manual(read_file(source("docs/selection.md")));
    int variables = 0;
    for (std::string line; std::getline(manual, line);) {
      if (!line.starts_with("| `BERTH_")) continue;
      ++variables;
      CHECK_MESSAGE(has(shown, "\n       " + line.substr(3, line.find_first_of("`=", 3) - 3)), line);
    }
    CHECK(variables >= 7);
  }

  TEST_CASE("a misspelt name is refused, with the one that was meant") {
    const std::string plugin = built("tests/conform/broken.so");
    const std::pair<Words, const char *> cases[] = {
        {{"explian", "saxpy"}, "no command named 'explian'; did you mean 'explain'?"},
        {{"benchmark"}, "did you mean 'bench'?"},
        {{"saxpy"}, "the commands are devices, kernels, "},
        {{"run", "saxpy", "--sise=3"}, "no option '--sise'; did you mean '--size'?"},
        {{"run", "-json"}, "did you mean '--json'?"},
        {{"conform", "--rulle", "memory", plugin}, "did you mean '--rule'?"},
        {{"run", "saxpy", "--plot", "a.svg"}, "it is an option of bench\n"},
        {{"run", "saxpy", "--version"}, "it is an option of berth itself\n"},
        {{"--devices", "cpu", "run", "saxpy"}, "put it after the command"},
        {{"run", "saxpy", "-x"}, "no option '-x'; see `berth run --help`"},
        {{"run", "saxpy", "sum"}, "'sum' is one argument too many"},
        {{"run", "SAXPY"}, "did you mean 'saxpy'?"},
        {{"verify", "sum", "saxpy_f61"}, "did you mean 'saxpy_f16'?"},
        {{"explain", "hist"}, "did you mean 'histogram'?"},
        {{"run", "fft"}, "scatter_add, sum\n"},
        {{"run", "conv1d", "--set", "widht=3"}, "did you mean 'width'?"},
        {{"run", "saxpy", "--set", "b=3"}, "the signature is saxpy("},
        {{"bench", "--part", "calls,kernal"}, "no part named 'kernal'; did you mean 'kernels'?"},
        {{"conform", plugin, "--rule", "memroy"}, "did you mean 'memory'?"},
        {{"conform", plugin, "--rule", "launch.size"}, "did you mean 'launch.sizes'?"}};
    for (const auto &[arguments, message] : cases) {
      const Result result = berth(arguments);
      CHECK_MESSAGE((result.status == 2 && result.out.empty() && has(result.err, message)), result.err);
    }
    for (const auto &[option, message] :
         {std::pair("--formats=spriv", "did you mean 'spirv'?"), {"--heder=k.h", "did you mean '--header'?"}}) {
      const Result result = run({berth_compile, "k.berth", "-o", "k.so", option});
      CHECK_MESSAGE((result.status == 2 && has(result.err, message)), result.err);
    }
  }

  TEST_CASE("a misspelt device is skipped with a warning, and one that is merely absent without") {
    for (const auto &[list, meant] : {std::pair("refrence,cpu", "'reference'"),
                                      {"Refrence:0,cpu", "'reference:0'"},
                                      {"cpu0,cpu", "'cpu:0'"},
                                      {"gpus,cpu", "'gpu'"},
                                      {"cpu,-refrence", "'-reference'"}}) {
      const Result result = berth({"run", "saxpy", "--devices", list});
      CHECK((result.status == 0 && has(result.out, "ran on cpu:0")));
      CHECK_MESSAGE(has(result.err, std::string("is skipped; did you mean ") + meant), result.err);
    }
    CHECK(has(berth({"kernels"}, {{"BERTH_DEVICES", "cpi"}}).err, "'cpi' in BERTH_DEVICES"));
    CHECK(berth({"run", "saxpy", "--devices", "metal,cpu:7,cpu"}).err == "");
  }
}
