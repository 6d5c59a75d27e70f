// Files and child processes for tests.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace test {

namespace fs = std::filesystem;
using Environment = std::map<std::string, std::string>;

// A path in the build tree, or in the source tree.
std::string built(const std::string &path);
std::string source(const std::string &path);
inline bool has_plugin(const std::string &name) {
  return fs::exists(built("host/api/berth/plugins/berth-" + name + ".so"));
}

// "" if it cannot be read.
std::string read_file(const fs::path &path);
inline bool has(const std::string &text, const std::string &part) { return text.contains(part); }
size_t count(const std::string &text, const std::string &part);
// Replaces each `old`, of which there must be one.
std::string replaced(const std::string &text, const std::string &old, const std::string &with);

// A temporary folder.
class Scratch {
public:
  Scratch();
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;
  ~Scratch();

  std::string operator/(const std::string &name) const { return path / name; }
  // Makes the folders above it too. Returns its path.
  std::string write(const std::string &name, const std::string &bytes) const;

  fs::path path;
};

struct Result {
  int status; // 128 plus the number of a signal that ended it.
  std::string out, err;
};

// `environment` is added to this process's own.
Result run(const std::vector<std::string> &command, const Environment &environment = {});
Result berth(std::vector<std::string> arguments, const Environment &environment = {});
// Runs tests/programs/first.c, and checks that its result is right and that nothing else was printed.
std::string first_program(const Environment &environment, long items = 5003, int calls = 1);

// For a test that must change its process, or be started with an environment of its own:
//   if (relaunched(environment)) return;
// runs the rest of the test case in a child, and checks that it passes and prints nothing.
bool relaunched(const Environment &environment = {});

// Binds this thread, and all that it starts, to the processor that it is on.
void keep_to_one_cpu();

// Whether `work` is true in a forked child.
bool holds_in_child(const std::function<bool()> &work);

// The ids of the processes whose parent is `parent`, zombies included.
std::vector<int> children_of(int parent);
// Waits a few seconds for the process to be gone, or to be a zombie that is not ours.
bool ends(int process);

// The BERTH_DEVICES that gives the order of rank, whatever a call costs.
inline constexpr const char *by_rank = "gpu,cpu,opencl,vulkan,reference";
// The fake drivers are found first, and the real software ones are used only beneath them. A fake that `scripts` does
// not mention (FAKE_CUDA, FAKE_OPENCL, FAKE_VULKAN) has no device. BERTH_DEVICES is `by_rank` unless it is given.
Environment with_fakes(Environment scripts);
// The manifests of PoCL and lavapipe, or "".
std::string pocl_icd();
std::string lavapipe_manifest();
bool has_all_fakes();

} // namespace test
