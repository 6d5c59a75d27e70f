// The compilers that build the images, and the scratch folder that they work in.
#pragma once

#include "cli/temporary_folder.h"

#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace berth::compile {

using Command = std::vector<std::string>;

// Tells the user of something that is no error.
void note(const std::string &text);

std::string read_file(const std::filesystem::path &path);
// Whether the shell would find the program.
bool is_installed(const std::string &program);

// Calls each on one of a few threads. Throws what the earliest one that failed threw.
void run_in_parallel(const std::vector<std::function<void()>> &jobs);

class Toolchain {
public:
  // Works in `kept`, or in a new folder inside it if it holds anything. With no path, works in a temporary folder.
  explicit Toolchain(const std::filesystem::path &kept);

  std::string file(const std::string &name) const { return folder_ / name; }
  std::string write(const std::string &name, std::string_view bytes) const;

  // Runs it with no shell between, and returns what it printed. Throws with that if it fails.
  std::string run(const Command &command) const;
  // Runs a compiler that takes -o and a flag for a depfile, notes the files that it read, and returns its output.
  std::string compile(Command command, const std::string &output, const char *depfile_flag = "-MMD");

  std::set<std::string> dependencies;

private:
  std::optional<cli::TemporaryFolder> temporary_;
  std::filesystem::path folder_;
  std::mutex mutex_;
};

} // namespace berth::compile
