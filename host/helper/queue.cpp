#include "execution/recording.h"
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
    if (command.op == Op::destroy_recording) recordings_.erase(handle);
    if (failure_) return;
    try {
      if (command.op == Op::copy) copy(object_at<Memory>(handle), a, object_at<Memory>(b), c, d);
      if (command.op == Op::launch) driver_.call(&berth_backend::launch, queue_, &resolve(command));
      if (command.op == Op::set_launch)
        recordings_.try_emplace(a, driver_, queue_)
            .first->second.set_launch(static_cast<uint32_t>(b), resolve(command));
      if (command.op == Op::replay) recordings_.at(handle).replay();
      if (command.op == Op::record_event) record(handle);
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  // A failure stays, since the host may have stopped listening for this reply.
  void wait(uint64_t number) try {
    if (failure_) std::rethrow_exception(failure_);
    if (!context_.in_place) driver_.call(&berth_backend::wait, events_.at(number).get(), BERTH_WAIT_FOREVER);
    for (; !downloads_.empty() && downloads_.front().event <= number; downloads_.pop_front()) {
      const Download &done = downloads_.front();
      context_.pool.copy(done.to->pages.data + done.offset, done.to->host + done.offset, done.size);
    }
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }

private:
  struct Download {
    const Memory *to;
    uint64_t offset, size, event;
  };

  void before_reading(const Memory &memory, uint64_t offset, uint64_t size) {
    if (memory.is_mirrored()) context_.pool.copy(memory.host + offset, memory.pages.data + offset, size);
  }

  void after_writing(const Memory &memory, uint64_t offset, uint64_t size) {
    if (memory.is_mirrored()) downloads_.push_back({&memory, offset, size, last_event_ + 1});
  }

  void copy(const Memory &to, uint64_t to_offset, const Memory &from, uint64_t from_offset, uint64_t size) {
    before_reading(from, from_offset, size);
    if (context_.in_place) context_.pool.copy(to.host + to_offset, from.host + from_offset, size);
    else driver_.call(&berth_backend::copy, queue_, to.handle.get(), to_offset, from.handle.get(), from_offset, size);
    after_writing(to, to_offset, size);
  }

  // The command's launch, with the backend's own handles.
  const berth_launch &resolve(const Command &command) {
    launch_ = command.launch;
    for (uint32_t i = 0; i < launch_.arg_count; ++i) {
      berth_launch_arg &arg = args_.at(i) = command.args[i];
      if (arg.role == BERTH_SCALAR) continue;
      const Memory &memory = *reinterpret_cast<const Memory *>(arg.value.memory);
      if (arg.role != BERTH_OUT) before_reading(memory, arg.offset, arg.size);
      if (arg.role != BERTH_IN) after_writing(memory, arg.offset, arg.size);
      if (context_.in_place) arg.value.host = memory.host + std::exchange(arg.offset, 0);
      else arg.value.memory = memory.handle.get();
    }
    launch_.args = args_.data();
    launch_.program = object_at<Program>(command.words[0]).get();
    return launch_;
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
  std::map<uint64_t, Recording> recordings_;
  std::deque<Download> downloads_;
  berth_launch launch_{};
  std::array<berth_launch_arg, max_launch_args> args_{};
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
