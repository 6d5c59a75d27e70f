// A spawned process that shares nothing with the program but its environment.
#pragma once

#include "os/file.h"
#include "os/process.h"

#include <sys/types.h>

#include <span>
#include <vector>

namespace berth::os {

// A child writes its replies to the first of these, and inherits the second.
inline constexpr int reply_descriptor = 3, shared_descriptor = 4;

class Child {
public:
  // `setting` is lines of "NAME=value" that replace those variables. Throws ERROR_DRIVER if it cannot start.
  Child(const std::vector<std::string> &command, const std::string &setting, int shared);
  Child(const Child &) = delete;
  Child &operator=(const Child &) = delete;
  ~Child() { finish(); }

  // Waits until any of them writes or ends, but not past the deadline, and reads what they have written.
  static void listen(std::span<Child *const> children, Clock::time_point deadline);

  pid_t id() const { return id_; }
  bool has_ended() const;
  // Whether any process still has its reply open.
  bool is_replying() const { return reply_pipe_.get() >= 0; }
  void signal(int number) const;

  // Kills it, and all that it started, and says how it had ended: "was killed by SIGSEGV".
  std::string finish();

  std::string reply;
  std::string chatter; // The start of what it has written to stdout and stderr since this was last emptied.

private:
  pid_t id_ = 0;
  Descriptor reply_pipe_, chatter_pipe_;
};

// In a child: ends it, and all that it started, when the program ends or replaces itself.
void end_with_parent(pid_t parent);

} // namespace berth::os
