#include "os/child.h"

#include "os/process.h"
#include "signature/words.h"

#include <berth/sdk/error.hpp>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <map>
#include <thread>

namespace berth::os {
namespace {

constexpr size_t max_reply = 4 << 20, max_chatter = 4 << 10;

[[noreturn]] void cannot_start(const std::string &program, int number) {
  throw Error(BERTH_ERROR_DRIVER, concat("the helper ", program, " cannot start: ", describe_errno(number)),
              "install it beside libberth, and let this program start processes");
}

struct Pipe {
  explicit Pipe(const std::string &program) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) cannot_start(program, errno);
    read = Descriptor(ends[0]).moved_up();
    write = Descriptor(ends[1]).moved_up();
    if (read.get() < 0 || write.get() < 0 || fcntl(read.get(), F_SETFL, O_NONBLOCK) != 0) cannot_start(program, errno);
  }
  Descriptor read, write;
};

// A child inherits ignored and blocked signals, and open descriptors, unless it is told not to.
struct SpawnSetup {
  SpawnSetup(int reply, int chatter, int shared) {
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, chatter, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, chatter, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, reply, reply_descriptor);
    posix_spawn_file_actions_adddup2(&actions, shared, shared_descriptor);
    posix_spawn_file_actions_addclosefrom_np(&actions, shared_descriptor + 1);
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

// Khronos's OpenCL loader cuts OCL_ICD_FILENAMES up in place, so once the program has used OpenCL, a child would see
// only the first driver. The pieces are still in the process's first environment. This maps each stump to its whole.
std::map<std::string, std::string> cut_entries() {
  std::map<std::string, std::string> wholes;
  std::ifstream first("/proc/self/environ");
  for (std::string piece, entry; std::getline(first, piece, '\0');)
    if (piece.contains('=')) entry = piece;
    else if (!piece.empty()) wholes.try_emplace(entry, entry).first->second += ":" + piece;
  return wholes;
}

std::vector<std::string> environment_with(const std::string &setting) {
  std::vector<std::string> entries = split(setting, "\n");
  const std::map<std::string, std::string> wholes = cut_entries();
  for (char **entry = environ; entry != nullptr && *entry != nullptr; ++entry)
    if (!("\n" + setting).contains("\n" + std::string(*entry, std::strcspn(*entry, "=")) + "="))
      entries.push_back(wholes.contains(*entry) ? wholes.at(*entry) : *entry);
  return entries;
}

std::vector<char *> pointers_to(const std::vector<std::string> &strings) {
  std::vector<char *> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(),
                         [](const std::string &text) { return const_cast<char *>(text.c_str()); });
  return pointers;
}

// Reads what is there now, and closes the pipe at its end.
void drain(Descriptor &pipe, std::string &text, size_t limit) {
  if (pipe.get() < 0) return;
  std::vector<char> block(65536); // A pipe holds no more.
  const ssize_t size = read(pipe.get(), block.data(), block.size());
  if (size > 0) text.append(block.data(), std::min(static_cast<size_t>(size), limit - text.size()));
  else if (size == 0 || (errno != EINTR && errno != EAGAIN)) pipe = Descriptor();
}

} // namespace

Child::Child(const std::vector<std::string> &command, const std::string &setting, int shared) {
  Pipe replies(command[0]), output(command[0]);
  const SpawnSetup setup(replies.write.get(), output.write.get(), shared);
  const std::vector<std::string> environment = environment_with(setting);
  if (const int error = posix_spawn(&id_, command[0].c_str(), &setup.actions, &setup.attributes,
                                    pointers_to(command).data(), pointers_to(environment).data()))
    cannot_start(command[0], error);
  reply_pipe_ = std::move(replies.read);
  chatter_pipe_ = std::move(output.read);
}

void Child::listen(std::span<Child *const> children, Clock::time_point deadline) {
  std::vector<pollfd> watched;
  for (const Child *child : children)
    for (const Descriptor *pipe : {&child->reply_pipe_, &child->chatter_pipe_})
      watched.push_back({pipe->get(), POLLIN, 0});
  // A process that the child started may keep its pipes open after its end, so the wait is never long.
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
  if (poll(watched.data(), watched.size(), static_cast<int>(std::clamp<int64_t>(left, 0, 50))) <= 0) return;
  for (Child *child : children) {
    drain(child->reply_pipe_, child->reply, max_reply);
    drain(child->chatter_pipe_, child->chatter, max_chatter);
  }
}

bool Child::has_ended() const {
  siginfo_t end{};
  return id_ == 0 || reply_pipe_.get() < 0 ||
         waitid(P_PID, static_cast<id_t>(id_), &end, WEXITED | WNOHANG | WNOWAIT) != 0 || end.si_pid != 0;
}

void Child::signal(int number) const {
  if (!has_ended()) kill(id_, number);
}

std::string Child::finish() {
  const pid_t id = std::exchange(id_, 0);
  siginfo_t end{};
  // If the program ignores SIGCHLD or reaps its children itself, the id may be somebody else's by now.
  if (id == 0 || waitid(P_PID, static_cast<id_t>(id), &end, WEXITED | WNOHANG | WNOWAIT) != 0) return "ended";
  kill(-id, SIGKILL);
  // A process that is stuck in a kernel driver cannot die, and must not hold the program up.
  const Clock::time_point start = Clock::now();
  for (end = {}; Clock::now() - start < std::chrono::seconds(2);
       std::this_thread::sleep_for((Clock::now() - start) / 8))
    if (waitid(P_PID, static_cast<id_t>(id), &end, WEXITED | WNOHANG) != 0 || end.si_pid != 0) break;
  if (end.si_pid == 0) return "ended";
  if (end.si_code == CLD_EXITED) return concat("exited with status ", end.si_status);
  const char *const signal = sigabbrev_np(end.si_status);
  return signal != nullptr ? concat("was killed by SIG", signal) : concat("was killed by signal ", end.si_status);
}

void end_with_parent(pid_t parent) {
  // This signal also comes when the thread that spawned us ends, so each time the parent is looked at.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGRTMAX - 1);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  prctl(PR_SET_PDEATHSIG, SIGRTMAX - 1);
  start_thread([parent, signals] {
    std::array<pollfd, 2> watched{
        {{reply_descriptor, 0, 0}, {signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), POLLIN, 0}}};
    for (signalfd_siginfo taken{}; getppid() == parent && watched[0].revents == 0;)
      if (read(watched[1].fd, &taken, sizeof taken) < 0) poll(watched.data(), watched.size(), -1);
    kill(-getpid(), SIGKILL);
    _exit(1);
  }).detach();
}

} // namespace berth::os
