// The host's end of a channel. It trusts nothing that it reads from the shared pages.
#pragma once

#include "worker/helper.h"

namespace berth::worker {

class Line {
public:
  Line(Helper &helper, Channel &channel) : helper_(helper), channel_(channel) {}

  // The next command, to fill in further and then send() or ask().
  Command &next(Op op, std::array<uint64_t, 5> words = {});
  void send() { channel_.sent.set(++sent_); }
  // Sends it, waits for the reply, and throws if that is a failure. After `timeout_ns` the worker is ended.
  Reply ask(uint64_t timeout_ns = BERTH_WAIT_FOREVER);
  // The same in two steps, for a reply that may be waited for again. It is empty if `timeout_ns` passes first.
  void send_question() { asked_ = (send(), sent_); }
  std::optional<Reply> await_reply(uint64_t timeout_ns);

private:
  // Waits until `is_done` of the counter's value. False if the time passes first.
  template <class Done> bool await(os::Counter &counter, uint64_t timeout_ns, Done &&is_done);
  [[noreturn]] void give_up(const std::string &cause);

  Helper &helper_;
  Channel &channel_;
  uint32_t sent_ = 0, taken_ = 0, asked_ = 0, answered_ = 0;
};

} // namespace berth::worker
