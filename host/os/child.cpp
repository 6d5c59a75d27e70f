#include "os/child.h"

#include <berth/sdk/error.hpp>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <thread>

namespace berth::os {
namespace {

constexpr size_t max_reply = 4 << 20, max_chatter = 4 << 10;

[[noreturn]] void cannot_start(const std::string &program, int number) {
  throw Error(BERTH_ERROR_DRIVER, concat("the helper ", program, " cannot start: ", describe_errno(number)),
              "install it beside libberth, and let this program start processes");
}

// The program may have closed stdin or stdout; a pipe that took such a number would be overwritten in the child,
// and would get the program's own output.
struct Pipe {
  explicit Pipe(const std::string &program) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) cannot_start(program, errno);
    const Descriptor low_read(ends[0]), low_write(ends[1]);
    read = Descriptor(fcntl(ends[0], F_DUPFD_CLOEXEC, 10));
    write = Descriptor(fcntl(ends[1], F_DUPFD_CLOEXEC, 10));
    if (read.get() < 0 || write.get() < 0 || fcntl(read.get(), F_SETFL, O_NONBLOCK) != 0) cannot_start(program, errno);
  }
  Descriptor read, write;
};

// A child inherits ignored and blocked signals, and open descriptors, unless it is told not to.
struct SpawnSetup {
  SpawnSetup(int reply, int chatter) {
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, chatter, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, chatter, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, reply, reply_descriptor);
    posix_spawn_file_actions_addclosefrom_np(&actions, reply_descriptor + 1);
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
  }
  SpawnSetup(const SpawnSetup &) = delete;
  SpawnSetup &operator=(const SpawnSetup &) = delete;
  ~SpawnSetup() {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  }
  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};
};

std::vector<std::string> environment_with(std::vector<std::string> settings) {
  const size_t replaced = settings.size();
  for (char **entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "=") + 1);
    const auto same_name = [&](const std::string &setting) { return setting.starts_with(name); };
    if (std::ranges::none_of(std::span(settings).first(replaced), same_name)) settings.emplace_back(*entry);
  }
  return settings;
}

std::vector<char *> pointers_to(const std::vector<std::string> &strings) {
  std::vector<char *> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](const std::string &text) { return const_cast<char *>(text.c_str()); });
  return pointers;
}

// Reads what is there now, and closes the pipe at its end.
void drain(Descriptor &pipe, std::string &text, size_t limit) {
  if (pipe.get() < 0) return;
  std::array<char, 65536> block; // A pipe holds no more.
  const ssize_t size = read(pipe.get(), block.data(), block.size());
  if (size > 0) text.append(block.data(), std::min(static_cast<size_t>(size), limit - text.size()));
  else if (size == 0 || (errno != EINTR && errno != EAGAIN)) pipe = Descriptor();
}

} // namespace

Child::Child(const std::vector<std::string> &command, const std::vector<std::string> &settings) {
  Pipe replies(command[0]), output(command[0]);
  const SpawnSetup setup(replies.write.get(), output.write.get());
  const std::vector<std::string> environment = environment_with(settings);
  if (const int error = posix_spawn(&id_, command[0].c_str(), &setup.actions, &setup.attributes, pointers_to(command).data(),
                                    pointers_to(environment).data()))
    cannot_start(command[0], error);
  reply_pipe_ = std::move(replies.read);
  chatter_pipe_ = std::move(output.read);
}

void Child::collect(std::span<Child *const> children, Clock::time_point deadline) {
  while (std::ranges::any_of(children, &Child::is_replying)) {
    std::vector<pollfd> watched;
    for (const Child *child : children)
      for (const Descriptor *pipe : {&child->reply_pipe_, &child->chatter_pipe_}) watched.push_back({pipe->get(), POLLIN, 0});
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    poll(watched.data(), watched.size(), static_cast<int>(std::clamp<int64_t>(left, 0, INT32_MAX)));
    for (Child *child : children) {
      drain(child->reply_pipe_, child->reply, max_reply);
      drain(child->chatter_pipe_, child->chatter, max_chatter);
    }
    if (left <= 0) return;
  }
}

std::string Child::finish() {
  const pid_t id = std::exchange(id_, 0);
  siginfo_t end{};
  // If the program ignores SIGCHLD or reaps its children itself, the id may be somebody else's by now.
  if (id == 0 || waitid(P_PID, static_cast<id_t>(id), &end, WEXITED | WNOHANG | WNOWAIT) != 0) return "ended";
  kill(-id, SIGKILL);
  // A process that is stuck in a kernel driver cannot die, and must not hold the program up.
  const Clock::time_point start = Clock::now();
  for (end = {}; Clock::now() - start < std::chrono::seconds(2); std::this_thread::sleep_for((Clock::now() - start) / 8))
    if (waitid(P_PID, static_cast<id_t>(id), &end, WEXITED | WNOHANG) != 0 || end.si_pid != 0) break;
  if (end.si_pid == 0) return "ended";
  if (end.si_code == CLD_EXITED) return concat("exited with status ", end.si_status);
  const char *const signal = sigabbrev_np(end.si_status);
  return signal != nullptr ? concat("was killed by SIG", signal) : concat("was killed by signal ", end.si_status);
}

} // namespace berth::os
