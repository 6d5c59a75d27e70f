// A spawned process that shares nothing with the program but its environment.
#pragma once

#include "os/file.h"

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <span>
#include <vector>

namespace berth::os {

using Clock = std::chrono::steady_clock;

// The descriptor on which a child writes its reply.
inline constexpr int reply_descriptor = 3;

class Child {
public:
  // `settings` are "NAME=value", and replace those variables. Throws ERROR_DRIVER if it cannot start.
  Child(const std::vector<std::string> &command, const std::vector<std::string> &settings);
  Child(const Child &) = delete;
  Child &operator=(const Child &) = delete;
  ~Child() { finish(); }

  // Reads from all of them until each has closed its reply, or until the deadline.
  static void collect(std::span<Child *const> children, Clock::time_point deadline);

  bool is_replying() const { return reply_pipe_.get() >= 0; }

  // Kills it, and all that it started, and says how it had ended: "was killed by SIGSEGV".
  std::string finish();

  std::string reply;
  std::string chatter; // The start of what it wrote to stdout and stderr.

private:
  pid_t id_ = 0;
  Descriptor reply_pipe_, chatter_pipe_;
};

} // namespace berth::os
