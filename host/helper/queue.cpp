#include "helper/server.h"

#include <deque>
#include <map>

namespace berth::helper {
namespace {

using namespace worker;

class QueueServer {
public:
  QueueServer(Context &context, berth_queue *queue) : context_(context), driver_(context.driver), queue_(queue) {}

  // Nobody is waiting for these, so a failure is kept for the next wait.
  void post(Command &command) {
    const auto [handle, a, b, c, d] = command.words;
    if (command.op == Op::destroy_event) events_.erase(handle);
    if (failure_) return;
    try {
      if (command.op == Op::copy) copy(object_at<Memory>(handle), a, object_at<Memory>(b), c, d);
      if (command.op == Op::launch) launch(object_at<Program>(handle), command);
      if (command.op == Op::record_event) record(handle);
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  void wait(uint64_t number) {
    if (failure_) std::rethrow_exception(failure_);
    if (!context_.in_place) driver_.call(&berth_backend::wait, events_.at(number).get(), BERTH_WAIT_FOREVER);
    for (; !downloads_.empty() && downloads_.front().event <= number; downloads_.pop_front()) {
      const Download &done = downloads_.front();
      context_.pool.copy(done.to->pages.data + done.offset, done.to->host + done.offset, done.size);
    }
  }

private:
  struct Download {
    const Memory *to;
    uint64_t offset, size, event;
  };

  void copy(const Memory &to, uint64_t to_offset, const Memory &from, uint64_t from_offset, uint64_t size) {
    if (from.pages.data != nullptr) context_.pool.copy(from.host + from_offset, from.pages.data + from_offset, size);
    if (context_.in_place) context_.pool.copy(to.host + to_offset, from.host + from_offset, size);
    else driver_.call(&berth_backend::copy, queue_, to.handle.get(), to_offset, from.handle.get(), from_offset, size);
    if (to.pages.data != nullptr) downloads_.push_back({&to, to_offset, size, last_event_ + 1});
  }

  void launch(const Program &program, const Command &command) {
    berth_launch launch = command.launch;
    std::array<berth_launch_arg, max_launch_args> args;
    for (uint32_t i = 0; i < launch.arg_count; ++i) {
      berth_launch_arg &arg = args.at(i) = command.args[i];
      if (arg.role == BERTH_SCALAR) continue;
      const Memory &memory = *reinterpret_cast<const Memory *>(arg.value.memory);
      if (context_.in_place) arg.value.host = memory.host + std::exchange(arg.offset, 0);
      else arg.value.memory = memory.handle.get();
    }
    launch.args = args.data();
    launch.program = program.get();
    driver_.call(&berth_backend::launch, queue_, &launch);
  }

  void record(uint64_t number) {
    last_event_ = number;
    if (berth_event *event = nullptr; !context_.in_place) {
      driver_.call(&berth_backend::record_event, queue_, &event);
      events_[number] = driver_.own(event, &berth_backend::destroy_event);
    }
  }

  Context &context_;
  Driver &driver_;
  berth_queue *queue_;
  std::map<uint64_t, sdk::Owner<berth_event *>> events_;
  std::deque<Download> downloads_;
  uint64_t last_event_ = 0;
  std::exception_ptr failure_;
};

} // namespace

void serve_queue(Context &context, berth_queue *queue, Channel &channel) {
  QueueServer server(context, queue);
  read_commands(channel, [&](Command &command, uint32_t number) {
    const Op op = command.op; // Once it is answered, the host may write over the command.
    if (op == Op::wait) answer(channel, number, [&](Reply &) { server.wait(command.words[0]); });
    else server.post(command);
    return op != Op::stop;
  });
}

} // namespace berth::helper
