#include "support/process.h"

#include <doctest/doctest.h>

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <ranges>
#include <sstream>

namespace test {
namespace {

std::string first_file(const char *folder, const char *part) {
  std::error_code absent;
  for (const fs::directory_entry &entry : fs::directory_iterator(folder, absent))
    if (has(entry.path().filename(), part)) return entry.path();
  return {};
}

// The fields of /proc/ID/stat that follow the name.
std::istringstream status_of(const fs::path &process) {
  const std::string text = read_file(process / "stat");
  return std::istringstream(text.substr(text.rfind(')') + 1));
}

} // namespace

std::string built(const std::string &path) {
  return fs::canonical("/proc/self/exe").parent_path().parent_path() / path;
}
std::string source(const std::string &path) { return fs::path(SOURCE_ROOT) / path; }

std::string read_file(const fs::path &path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

size_t count(const std::string &text, const std::string &part) {
  size_t found = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++found;
  return found;
}

std::string replaced(const std::string &text, const std::string &old, const std::string &with) {
  REQUIRE(text.contains(old));
  return std::views::split(text, old) | std::views::join_with(with) | std::ranges::to<std::string>();
}

Scratch::Scratch() {
  std::string name = fs::temp_directory_path() / "berth-test-XXXXXX";
  REQUIRE(mkdtemp(name.data()) != nullptr);
  path = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

std::string Scratch::write(const std::string &name, const std::string &bytes) const {
  fs::create_directories((path / name).parent_path());
  std::ofstream(path / name, std::ios::binary) << bytes;
  return path / name;
}

Result run(const std::vector<std::string> &command, const Environment &environment) {
  const Scratch scratch;
  std::vector<std::string> words{"timeout", "-s", "KILL", "900", "env"};
  for (const auto &[name, value] : environment) words.push_back((name + "=").append(value));
  words.append_range(command);
  std::vector<char *> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string &word) { return word.data(); });
  const std::string out = scratch / "out", err = scratch / "err";
  const pid_t child = fork();
  if (child == 0) {
    for (const auto &[path, stream] : {std::pair(out.c_str(), STDOUT_FILENO), std::pair(err.c_str(), STDERR_FILENO)}) {
      const int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
      if (file < 0) _exit(127);
      dup2(file, stream);
    }
    execvp(arguments[0], arguments.data());
    _exit(127);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file(out), read_file(err)};
}

Result berth(std::vector<std::string> arguments, const Environment &environment) {
  arguments.insert(arguments.begin(), built("tools/command/berth"));
  return run(arguments, environment);
}

std::string first_program(const Environment &environment, long items, int calls) {
  const Result result = run({built("tests/first"), std::to_string(items), std::to_string(calls)}, environment);
  INFO(result.out);
  CHECK(result.status == 0);
  CHECK(result.err == "");
  std::istringstream lines(result.out);
  for (std::string line; std::getline(lines, line);)
    CHECK((line.starts_with("ran on ") || line.starts_with("error: ") || line.starts_with("  ")));
  return result.out;
}

bool relaunched(const Environment &environment) {
  if (std::getenv("BERTH_TEST_CHILD") != nullptr) return false;
  std::string name = doctest::getContextOptions()->currentTest->m_name;
  std::ranges::replace(name, ',', '?');
  const Scratch scratch;
  Environment marked = environment;
  marked["BERTH_TEST_CHILD"] = "1";
  const Result result =
      run({fs::canonical("/proc/self/exe"), "--test-case=" + name, "--out=" + scratch / "report"}, marked);
  const std::string report = read_file(scratch / "report");
  INFO(report);
  CHECK(result.status == 0);
  CHECK(has(report, " 1 passed | 0 failed"));
  CHECK(result.out + result.err == "");
  return true;
}

void keep_to_one_cpu() {
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
}

bool holds_in_child(const std::function<bool()> &work) {
  const pid_t child = fork();
  if (child == 0) alarm(60), _exit(work() ? 0 : 1);
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

std::vector<int> children_of(int parent) {
  std::vector<int> children;
  for (const fs::directory_entry &entry : fs::directory_iterator("/proc")) {
    const int id = std::atoi(entry.path().filename().c_str());
    char state = 0;
    if (int its_parent = 0; id != 0 && status_of(entry) >> state >> its_parent && its_parent == parent)
      children.push_back(id);
  }
  return children;
}

bool ends(int process) {
  for (int waited_ms = 0; waited_ms < 5000; ++waited_ms, usleep(1000)) {
    char state = 0;
    int parent = 0;
    if (!(status_of("/proc/" + std::to_string(process)) >> state >> parent) || (state == 'Z' && parent != getpid()))
      return true;
  }
  return false;
}

std::string pocl_icd() { return first_file("/etc/OpenCL/vendors", "pocl"); }
std::string lavapipe_manifest() { return first_file("/usr/share/vulkan/icd.d", "lvp_icd"); }

bool has_all_fakes() {
  return has_plugin("cuda") && has_plugin("opencl") && has_plugin("vulkan") && !pocl_icd().empty() &&
         !lavapipe_manifest().empty();
}

Environment with_fakes(Environment scripts) {
  scripts.insert(
      {{"LD_LIBRARY_PATH", built("tests/fakes/cuda:") + built("tests/fakes/opencl:") + built("tests/fakes/vulkan")},
       {"OCL_ICD_VENDORS", pocl_icd()},
       {"VK_DRIVER_FILES", lavapipe_manifest()},
       {"BERTH_DEVICES", by_rank},
       {"FAKE_CUDA", "cuInit=100"},
       {"FAKE_OPENCL", "clGetPlatformIDs=-1001"},
       {"FAKE_VULKAN", "vkCreateInstance=-9"}});
  return scripts;
}

} // namespace test
