// Colour and progress, as seen through a pseudo-terminal.
#include "support/runtime.h"

#include <nlohmann/json.hpp>

#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

using namespace test;

namespace {

constexpr unsigned short columns = 60;
const std::string erase_line = "\r\033[K", broken = built("tests/conform/broken.so");

struct Session {
  int status;        // As waitpid gives it.
  std::string shown; // All that reached the terminal.
};

// Runs a line for the shell, and signals it as Ctrl-C does once `cue` has appeared, if there is one. The key itself
// would also have the terminal throw output away.
Session on_terminal(const std::string &line, Environment environment = {}, const std::string &cue = "") {
  environment.insert({{"TERM", "xterm"},
                      {"NO_COLOR", ""},
                      {"BERTH_LOG", ""},
                      {"OCL_ICD_VENDORS", "/nonexistent"},
                      {"VK_DRIVER_FILES", "/nonexistent"},
                      {"PATH", built("tools/command:") + built("tools/compile:") + std::getenv("PATH")}});
  int terminal = -1;
  const winsize window{24, columns, 0, 0};
  const pid_t child = forkpty(&terminal, nullptr, nullptr, &window);
  if (child == 0) {
    for (const auto &[name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
    std::signal(SIGINT, SIG_DFL);
    alarm(120);
    execlp("sh", "sh", "-c", ("exec " + line).c_str(), nullptr);
    _exit(127);
  }
  REQUIRE(child > 0);
  Session session{};
  std::array<char, 4096> block{};
  bool waits_for_cue = !cue.empty();
  for (ssize_t size = 0; (size = read(terminal, block.data(), block.size())) > 0;) {
    session.shown.append(block.data(), size);
    if (waits_for_cue && has(session.shown, cue)) waits_for_cue = kill(-child, SIGINT) != 0;
  }
  waitpid(child, &session.status, 0);
  close(terminal);
  return session;
}

// What is left once the progress line is gone, without colours or the terminal's carriage returns.
std::string plain(std::string shown) {
  if (has(shown, erase_line)) shown.erase(0, shown.rfind(erase_line) + erase_line.size());
  for (size_t at = 0; (at = shown.find('\033', at)) != std::string::npos;)
    shown.erase(at, shown.find('m', at) + 1 - at);
  std::erase(shown, '\r');
  return shown;
}

bool has_colour(const std::string &shown) { return has(shown, "\033[0m"); }

// It takes two seconds, on any machine.
const std::string slow_run = "berth conform '" + broken + "' --timeout 2 --rule event.wait";
const Environment hanging{{"BROKEN", "hangs-in-a-second-wait"}};

void check_interrupted(const std::string &line, const std::string &cue, Environment environment = {}) {
  const Scratch temporary;
  environment["TMPDIR"] = temporary.path;
  const Session session = on_terminal(line, environment, cue);
  INFO(line, "\n", session.shown);
  CHECK(has(session.shown, cue));
  CHECK((WIFSIGNALED(session.status) && WTERMSIG(session.status) == SIGINT));
  CHECK((session.shown.ends_with(erase_line) || session.shown.ends_with(erase_line + "^C"))); // The echo may come last.
  CHECK(fs::is_empty(temporary.path));
}

} // namespace

TEST_SUITE("terminal") {
  TEST_CASE("a terminal gets colour, which changes nothing else") {
    const std::string line = "berth explain saxpy --devices cpu", shown = on_terminal(line).shown;
    for (const char *part : {"\033[1mVERDICT\033[0m", "\033[32mchosen\033[0m", "\033[31mrejected\033[0m"})
      CHECK_MESSAGE(has(shown, part), shown);
    CHECK(plain(shown) == plain(on_terminal(line, {{"NO_COLOR", "1"}}).shown));
    CHECK(on_terminal("berth run saxpi").shown.starts_with("\033[31mberth:\033[0m there is no kernel"));

    const Scratch scratch;
    const std::string wrong = scratch.write("k.berth", "kernel 3");
    const std::string error = on_terminal("berth-compile '" + wrong + "' -o '" + scratch / "k.so'").shown;
    CHECK_MESSAGE(has(error, ": error:\033[0m "), error);
  }

  TEST_CASE("there is no colour with NO_COLOR, on a dumb terminal, in a file or in JSON") {
    const Scratch scratch;
    const std::string file = scratch / "output";
    for (const std::string line : {"berth kernels", "berth --help", "berth run saxpi"}) {
      INFO(line);
      CHECK(has_colour(on_terminal(line).shown));
      CHECK(!has_colour(on_terminal(line, {{"NO_COLOR", "1"}}).shown));
      CHECK(!has(on_terminal(line, {{"TERM", "dumb"}}).shown, "\033"));
      on_terminal(line + (has(line, "saxpi") ? " 2> '" : " > '") + file + "'");
      CHECK((!read_file(file).empty() && !has(read_file(file), "\033")));
    }
    CHECK(nlohmann::json::accept(on_terminal("berth kernels --json").shown));
  }

  TEST_CASE("a long run shows its progress on one line, which is gone before the results come") {
    const std::string shown = on_terminal(slow_run, hanging).shown;
    INFO(shown);
    CHECK(has(shown, " s] checking broken:0: event.wait (1 of 1)" + erase_line));
    CHECK(!has(shown.substr(0, shown.rfind(erase_line)), "\n"));
    CHECK(plain(shown).starts_with("RULE "));
  }

  TEST_CASE("progress goes only to a terminal that a person is reading") {
    const Scratch scratch;
    const std::string file = scratch / "output";
    CHECK(nlohmann::json::accept(on_terminal(slow_run + " --json", hanging).shown));
    CHECK(has(on_terminal(slow_run + " --json > '" + file + "'", hanging).shown, " s] checking "));
    CHECK(nlohmann::json::accept(read_file(file)));
    CHECK(!has(on_terminal(slow_run + " 2> '" + file + "'", hanging).shown, erase_line));
    CHECK(read_file(file) == "");
    CHECK(!has(on_terminal("env TERM=dumb " + slow_run, hanging).shown, "\033"));
  }

  TEST_CASE("Ctrl-C erases the progress line, removes temporary folders, and ends the program by its signal") {
    check_interrupted("berth run nbody --size 2^18 --devices reference", " s] nbody: running");
    check_interrupted("berth verify nbody sum --set n=2^18 --devices cpu", " s] verifying nbody (1 of 2): n=262144");
    check_interrupted("berth bench nbody --part choice --devices cpu", " s] timing choice: nbody of ");
    check_interrupted("berth conform '" + broken + "' --rule event.wait", "event.wait", hanging);
  }

  TEST_CASE("a driver that hangs shows as progress, cut to the terminal's width" * doctest::skip(!has_all_fakes())) {
    const Scratch scratch;
    const std::string file = scratch.write(std::string(columns, 'x') + ".ptx",
                                           ".version 7.0\n.target sm_75\n.visible .entry k() { ret; }\n");
    const Environment machine = with_fakes({{"FAKE_CUDA", "cuInit=hang"}, {"BERTH_PROBE_TIMEOUT_MS", "100000"}});
    check_interrupted("berth devices", " s] asking the drivers", machine);
    const std::string shown = on_terminal("berth check '" + file + "'", machine, " s] checking /").shown;
    CHECK_MESSAGE(shown.find(erase_line, 1) - erase_line.size() <= columns, shown);
  }
}
