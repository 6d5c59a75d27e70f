#include "output/toolchain.h"

#include "os/file.h"
#include "os/process.h"
#include "signature/words.h"

#include <berth/sdk/error.hpp>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>

namespace berth::compile {
namespace fs = std::filesystem;
namespace {

// The prerequisites in a Makefile rule.
std::vector<std::string> read_depfile(std::string_view text) {
  std::vector<std::string> paths(1);
  for (size_t i = text.find(": ") + 1; i < text.size(); ++i) {
    const bool is_escaped = (text[i] == '\\' || text[i] == '$') && i + 1 < text.size();
    const char c = text[i += is_escaped ? 1 : 0];
    if (c == '\n' || (c == ' ' && !is_escaped)) paths.emplace_back();
    else paths.back() += c;
  }
  return paths;
}

// The generated files have plain names, such as scale.cl, which a file of the user's may have too.
fs::path empty_folder_at(const fs::path &kept) {
  fs::create_directories(kept);
  if (fs::is_empty(kept)) return kept;
  std::string inner = cli::make_folder_in(kept, "berth", "give --keep another place");
  note(concat(kept.string(), " is not empty, so the generated sources go to ", inner));
  return inner;
}

} // namespace

void note(const std::string &text) { std::fputs(concat("berth-compile: note: ", text, "\n").c_str(), stderr); }

std::string read_file(const fs::path &path) {
  std::string bytes;
  about(path.string(), [&] { bytes = os::MappedFile(path).bytes(); });
  return bytes;
}

bool is_installed(const std::string &program) {
  const auto has_it = [&](const fs::path &folder) { return access((folder / program).c_str(), X_OK) == 0; };
  return program.contains('/') ? has_it("")
                               : std::ranges::any_of(split(os::environment("PATH").value_or(""), ":"), has_it);
}

void run_in_parallel(const std::vector<std::function<void()>> &jobs) {
  std::vector<std::exception_ptr> failures(jobs.size());
  std::atomic<size_t> next{0};
  const auto work = [&] {
    for (size_t i = next++; i < jobs.size(); i = next++) {
      try {
        jobs[i]();
      } catch (...) {
        failures[i] = std::current_exception();
        next = jobs.size();
      }
    }
  };
  {
    std::vector<std::jthread> threads(std::min<size_t>(os::usable_cpus(), jobs.size()));
    for (std::jthread &thread : threads) thread = std::jthread(work);
  }
  for (const std::exception_ptr &failure : failures)
    if (failure) std::rethrow_exception(failure);
}

Toolchain::Toolchain(const fs::path &kept)
    : folder_(fs::absolute(kept.empty() ? fs::path(temporary_.emplace("berth").path) : empty_folder_at(kept))) {}

std::string Toolchain::write(const std::string &name, std::string_view bytes) const {
  os::replace_file(file(name), bytes, 0666);
  return file(name);
}

std::string Toolchain::run(const Command &command) const {
  const std::string log = file(concat("output-", gettid(), ".txt"));
  std::vector<char *> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(),
                         [](const std::string &word) { return const_cast<char *>(word.c_str()); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Error(BERTH_ERROR_DRIVER, concat(command[0], " cannot be run: ", os::describe_errno(error)));
  int status = -1;
  waitpid(child, &status, 0);
  std::string output = read_file(log);
  fs::remove(log);
  if (status != 0)
    throw Error(BERTH_ERROR_INCOMPATIBLE, concat(fs::path(command[0]).filename().string(), " failed:\n", output));
  return output;
}

std::string Toolchain::compile(Command command, const std::string &output, const char *depfile_flag) {
  const std::string depfile = file(output + ".d");
  command.insert(command.end(), {"-o", file(output), depfile_flag, "-MF", depfile});
  std::fputs(run(command).c_str(), stderr); // Its warnings.
  const std::lock_guard lock(mutex_);
  for (const std::string &path : read_depfile(read_file(depfile)))
    if (!path.starts_with(file("")) && fs::is_regular_file(path)) dependencies.insert(path);
  return read_file(file(output));
}

} // namespace berth::compile
