#include "worker/proxy.h"

#include "worker/line.h"

#include <berth/sdk/backend.hpp>
#include <berth/sdk/wait.hpp>

#include <dlfcn.h>
#include <sys/auxv.h>

namespace berth::worker {
namespace {

constexpr uint64_t max_exported_bytes = 1 << 30;
constexpr uint64_t closing_ns = 2'000'000'000; // A worker that takes longer to free something is ended.

struct Options : berth_instance_options {
  std::shared_ptr<Helper> helper;
};

struct Proxy {
  struct Instance {
    explicit Instance(const berth_instance_options &options)
        : helper(static_cast<const Options &>(options).helper), devices(helper->survey.devices),
          control(*helper, helper->control()) {
      for (Description &device : devices) device = through_worker(device);
    }

    Reply ask(Op op, std::array<uint64_t, 5> words, uint64_t timeout_ns = BERTH_WAIT_FOREVER) {
      const std::lock_guard lock(mutex);
      helper->check_alive();
      control.next(op, words);
      return control.ask(timeout_ns);
    }

    // What a dead worker held is freed already.
    sdk::Owner<uint64_t> own(uint64_t handle, Op destroy) {
      return {handle, [this, destroy](uint64_t owned) {
                ErrorBuffer ignored;
                guard_plugin(&ignored, [&] { ask(destroy, {owned}, closing_ns); });
              }};
    }

    std::shared_ptr<Helper> helper;
    std::vector<Description> devices;
    std::mutex mutex;
    Line control;
  };

  struct Context {
    Context(Instance &instance, uint32_t device)
        : instance(instance),
          handle(instance.own(instance.ask(Op::create_context, {device}).value, Op::destroy_context)) {}

    Instance &instance;
    sdk::Owner<uint64_t> handle;
  };

  struct Program {
    Program(Context &context, const berth_image &image) : instance(context.instance) {
      const os::Region shared = share(image);
      const Reply reply = instance.ask(Op::load, {context.handle.get(), shared.offset, shared.size});
      handle = instance.own(reply.value, Op::unload);
      max_threads = reply.extra;
    }

    os::Region share(const berth_image &image) const {
      Dl_info library{};
      Dl_info program{};
      if (image.function != nullptr) {
        dladdr(reinterpret_cast<void *>(getauxval(AT_PHDR)), &program);
        if (dladdr(reinterpret_cast<void *>(image.function), &library) == 0 || library.dli_fbase == program.dli_fbase)
          throw Error(BERTH_ERROR_INCOMPATIBLE,
                      "it is machine code linked into the program, which cannot cross into a worker process",
                      "build the pack as a .so");
      }
      const std::array<Bytes, 5> parts{Bytes(static_cast<const char *>(image.bytes), image.size),
                                       Bytes(static_cast<const char *>(image.compiled), image.compiled_size),
                                       image.format, image.entry, image.function != nullptr ? library.dli_fname : ""};
      SharedImage header{
          image, {}, {}, reinterpret_cast<uintptr_t>(image.function) - reinterpret_cast<uintptr_t>(library.dli_fbase)};
      std::copy_n(image.parameters, image.parameter_count, header.parameters.begin());
      std::ranges::transform(parts, header.sizes.begin(), &Bytes::size);
      uint64_t size = sizeof header;
      for (const Bytes part : parts) size += round_up(part.size() + 1, 8);
      os::Region region = instance.helper->arena.allocate(size);
      std::memcpy(region.data, &header, sizeof header);
      size = sizeof header;
      for (const Bytes part : parts) size += round_up(part.copy(region.data + size, part.size()) + 1, 8);
      return region;
    }

    uint32_t max_group_threads() const { return max_threads; }

    std::string export_code() const {
      const uint64_t size = instance.ask(Op::export_code, {handle.get(), 0, 0}).value;
      if (size == 0 || size > max_exported_bytes) return {};
      const os::Region region = instance.helper->arena.allocate(size);
      return instance.ask(Op::export_code, {handle.get(), region.offset, size}).value == size
                 ? std::string(region.data, size)
                 : "";
    }

    Instance &instance;
    sdk::Owner<uint64_t> handle;
    uint32_t max_threads = 0;
  };

  struct Memory {
    Memory(Context &context, uint32_t kind, uint64_t size) {
      Instance &instance = context.instance;
      if (kind == BERTH_MEMORY_PINNED) pages = instance.helper->arena.allocate(size);
      handle =
          instance.own(instance.ask(Op::allocate, {context.handle.get(), kind, size, pages.offset}).value, Op::release);
    }
    void *host() const { return pages.data; }

    os::Region pages;
    sdk::Owner<uint64_t> handle;
  };

  struct Queue {
    explicit Queue(Context &context)
        : pages(context.instance.helper->arena.allocate(sizeof(Channel))),
          line(*context.instance.helper, *reinterpret_cast<Channel *>(pages.data)),
          handle(context.instance.own(
              context.instance.ask(Op::create_queue, {context.handle.get(), pages.offset}).value, Op::destroy_queue)) {}
    Queue(const Queue &) = delete;
    Queue &operator=(const Queue &) = delete;
    ~Queue() { post_quietly(Op::stop, 0); }

    void post(Op op, std::array<uint64_t, 5> words) {
      line.next(op, words);
      line.send();
    }

    void post_quietly(Op op, uint64_t word) noexcept {
      ErrorBuffer ignored;
      guard_plugin(&ignored, [&] { post(op, {word}); });
    }

    void copy(Memory &to, uint64_t to_offset, Memory &from, uint64_t from_offset, uint64_t size) {
      post(Op::copy, {to.handle.get(), to_offset, from.handle.get(), from_offset, size});
    }

    void launch(Program &program, const berth_launch &launch) { post(Op::launch, {program.handle.get()}, launch); }

    void post(Op op, std::array<uint64_t, 5> words, const berth_launch &launch) {
      Command &command = line.next(op, words);
      command.launch = launch;
      for (uint32_t i = 0; i < launch.arg_count; ++i) {
        berth_launch_arg arg = launch.args[i];
        if (arg.role != BERTH_SCALAR)
          arg.value.memory = reinterpret_cast<berth_memory *>(sdk::object<Memory>(arg.value.memory).handle.get());
        command.args[i] = arg;
      }
      line.send();
    }

    os::Region pages;
    Line line;
    sdk::Owner<uint64_t> handle;
    uint64_t numbers = 0; // The last that was given to an event or a recording.
    uint64_t awaited = 0; // The event whose wait has been sent, and has not been answered.
  };

  struct Recording {
    explicit Recording(Queue &queue) : queue(queue), number(++queue.numbers) {}
    Recording(const Recording &) = delete;
    Recording &operator=(const Recording &) = delete;
    ~Recording() { queue.post_quietly(Op::destroy_recording, number); }

    void set_launch(uint32_t index, Program &program, const berth_launch &launch) const {
      queue.post(Op::set_launch, {program.handle.get(), number, index}, launch);
    }
    void replay() const { queue.post(Op::replay, {number}); }

    Queue &queue;
    uint64_t number;
  };

  struct Event {
    explicit Event(Queue &queue) : queue(queue), number(++queue.numbers) { queue.post(Op::record_event, {number}); }
    Event(const Event &) = delete;
    Event &operator=(const Event &) = delete;
    ~Event() { queue.post_quietly(Op::destroy_event, number); }

    void wait(uint64_t timeout_ns) const {
      if (std::exchange(queue.awaited, 0) != number) {
        queue.line.next(Op::wait, {number});
        queue.line.send_question();
      }
      if (queue.line.await_reply(timeout_ns)) return;
      queue.awaited = number;
      throw sdk::timed_out();
    }

    Queue &queue;
    uint64_t number;
  };
};

} // namespace

std::shared_ptr<Driver> proxy_driver(std::shared_ptr<Helper> helper, const Log &log) {
  const Options options{Driver::options_for(log), helper};
  const Driver::Traits traits{.stop = [helper = std::move(helper)] { helper->end("it missed a deadline"); }};
  return std::make_shared<Driver>(sdk::make_backend<Proxy>(), options, traits);
}

} // namespace berth::worker
