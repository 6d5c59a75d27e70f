#include "worker/line.h"

#include "loading/driver.h"

#include <berth/sdk/wait.hpp>

#include <utility>

namespace berth::worker {
namespace {

// How often a sleeping caller looks whether the worker is still there.
constexpr std::chrono::nanoseconds check_interval = std::chrono::milliseconds(10);
constexpr const char *corrupt = "it gave a corrupt reply";

} // namespace

void Line::give_up(const std::string &cause) {
  helper_.end(cause);
  helper_.check_alive();
  std::unreachable();
}

template <class Done> bool Line::await(os::Counter &counter, uint64_t timeout_ns, Done &&is_done) {
  const os::Clock::time_point start = timeout_ns != BERTH_WAIT_FOREVER ? os::Clock::now() : os::Clock::time_point();
  const std::chrono::nanoseconds nap(std::clamp<uint64_t>(timeout_ns, 1, check_interval.count()));
  for (uint32_t seen = counter.value; !is_done(seen);) {
    const uint32_t before = std::exchange(seen, counter.await_change(seen, nap));
    if (seen != before) continue;
    helper_.check_alive();
    if (channel_.sent.value != sent_) give_up(corrupt);
    if (timeout_ns != BERTH_WAIT_FOREVER && static_cast<uint64_t>((os::Clock::now() - start).count()) > timeout_ns)
      return false;
  }
  return true;
}

Command &Line::next(Op op, std::array<uint64_t, 5> words) {
  if (sent_ - taken_ >= Channel::capacity) {
    await(channel_.taken, BERTH_WAIT_FOREVER, [&](uint32_t taken) {
      if (sent_ - taken > Channel::capacity) give_up(corrupt);
      taken_ = taken;
      return sent_ - taken < Channel::capacity;
    });
  }
  Command &command = channel_.commands[(sent_ + 1) % Channel::capacity];
  command.op = op;
  command.words = words;
  return command;
}

Reply Line::ask(uint64_t timeout_ns) {
  send_question();
  if (const std::optional<Reply> reply = await_reply(timeout_ns)) return *reply;
  helper_.end("it missed a deadline");
  throw sdk::timed_out();
}

std::optional<Reply> Line::await_reply(uint64_t timeout_ns) {
  const bool has_come = await(channel_.answered, timeout_ns, [&](uint32_t answered) {
    if (answered - answered_ > asked_ - answered_) give_up(corrupt);
    return answered == asked_;
  });
  if (!has_come) return std::nullopt;
  answered_ = asked_; // Not taken_: the worker answers a command before it counts that one as done.
  const Reply reply = channel_.reply;
  if (reply.seal != reply.expected_seal(asked_)) give_up(corrupt);
  if (reply.status == BERTH_OK) return reply;
  ErrorBuffer error;
  static_cast<berth_error &>(error) = channel_.error;
  error.raise(reply.status);
}

} // namespace berth::worker
