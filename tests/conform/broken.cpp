// A backend that keeps every rule of the ABI, and of its extensions, but for the one fault that BROKEN names. It runs
// "cpu" images, and its queue does nothing until it is waited for.
#include <berth/plugin.hpp>

#include <unistd.h>

#include <csignal>
#include <cstring>
#include <deque>
#include <mutex>
#include <vector>

namespace {

using namespace berth;

bool fault(std::string_view name) {
  static const char *const chosen = std::getenv("BROKEN");
  return chosen != nullptr && name == chosen;
}

// A sanitizer would end the host's probe here, before conform could find the fault.
[[gnu::no_sanitize_address, gnu::noinline]] void touch(const void *byte) {
  static_cast<void>(*static_cast<const volatile char *>(byte));
}

struct Instance {
  explicit Instance(const berth_instance_options &options) : generation(++instances) {
    if (fault("wants-exact-sizes") && options.struct_size != sizeof options)
      throw Error(BERTH_ERROR_ARGUMENT, "the options have another size");
    if (fault("reads-past-a-struct")) touch(&options + 1);
    if (fault("logs-a-newline")) options.log(options.log_user, BERTH_LOG_INFO, "broken: starting\n");
    if (fault("has-no-driver")) throw Error(BERTH_ERROR_ABSENT, "its driver is not installed");
    if (fault("succeeds-with-no-device")) return;
    sdk::Device &device = devices.emplace_back();
    device.name = "A broken device";
    device.driver = "broken 1.0";
    device.formats = fault("has-an-undeclared-format") ? "cpu spirv" : "cpu";
    device.target = "x86-64";
    device.info.kind = BERTH_SOFTWARE;
    device.info.flags = BERTH_DEVICE_MAPS_PINNED;
  }

  static void list_drivers(berth_driver_visitor visit, void *user) {
    visit(user, "only", fault("lists-a-bare-path") ? "/usr/lib/only.so" : "BROKEN_DRIVER=only");
  }

  static sdk::Location locate(uint32_t /*kind*/, void * /*handle*/) { return {}; }

  static constexpr bool has_addresses = true;
  static inline int instances = 0;
  int generation;
  std::vector<sdk::Device> devices;
};

struct Context {
  Context(Instance &instance, uint32_t /*device*/) : instance(instance) {
    if (fault("prints")) std::puts("broken: opening the device");
    if (fault("exits")) std::exit(0);
    if (fault("crashes-at-exit")) std::atexit([] { std::abort(); });
  }
  Instance &instance;
  std::thread::id thread = std::this_thread::get_id();
};

struct Memory {
  Memory(Context & /*context*/, uint32_t kind, uint64_t size) : is_pinned(kind == BERTH_MEMORY_PINNED) {
    if (size > 1 << 30)
      throw Error(fault("misreports-exhaustion") ? BERTH_ERROR_DRIVER : BERTH_ERROR_OUT_OF_MEMORY,
                  fault("gives-no-message") ? "" : "that is more than 1 GiB");
    owned.reset(bytes = new char[size]);
  }
  Memory(Context & /*context*/, void *host, uint64_t size, berth_role /*role*/) : bytes(static_cast<char *>(host)) {
    if (!fault("imports-a-copy")) return;
    owned.reset(bytes = new char[size]);
    std::memcpy(bytes, host, size);
  }
  Memory(Context & /*context*/, sdk::Native given, uint64_t size)
      : is_pinned(false), bytes(static_cast<char *>(given.handle)) {
    if (fault("wraps-other-memory")) owned.reset(bytes = new char[size]);
  }
  ~Memory() {
    if (fault("leaks")) static_cast<void>(owned.release());
  }
  char *host() const { return is_pinned ? bytes : nullptr; }
  void *native() const { return bytes; }

  bool is_pinned = true, is_read_only = false;
  char *bytes;
  std::unique_ptr<char[]> owned;
};

struct Program {
  Program(Context & /*context*/, const berth_image &image) : function(image.function), entry(image.entry) {
    if (function == nullptr && !fault("loads-anything")) throw Error(BERTH_ERROR_INCOMPATIBLE, "it has no function");
    if (fault("spoils-compiled-code") && image.compiled != nullptr)
      function = [](auto...) -> berth_status { return 0; };
  }
  static uint32_t max_group_threads() { return 0; }
  static std::string export_code() { return "compiled"; }

  berth_function function;
  const char *entry;
  berth_launch_arg latest{}; // The second argument of its latest launch.
};

using Command = std::function<void()>;
using Commands = std::deque<Command>;

Command prepare(Program &program, const berth_launch &given) {
  if (fault("keeps-a-borrowed-string")) touch(program.entry);
  berth_launch launch = given;
  std::vector<berth_launch_arg> args(given.args, given.args + given.arg_count);
  for (berth_launch_arg &arg : args) {
    if (arg.role != BERTH_SCALAR)
      arg.value.host = sdk::object<Memory>(arg.value.memory).bytes + (fault("ignores-array-offsets") ? 0 : arg.offset);
    else if (fault("drops-high-bits")) std::fill_n(arg.value.bytes + 4, 4, 0);
  }
  if (fault("ignores-the-range")) launch.begin[0] = 0;
  if (fault("has-two-axes")) launch.end[2] = launch.begin[2] + 1;
  if (fault("has-16-bit-groups") && given.groups[1] > UINT16_MAX) launch.end[1] = 2 * UINT16_MAX;
  if (fault("drops-the-last-group") && given.groups[0] > 1) launch.end[0] -= 1;
  const bool shares = fault("shares-arguments-between-launches");
  if (shares) program.latest = args[1];
  return [&program, launch, args, shares]() mutable {
    if (shares) args[1] = program.latest;
    launch.args = args.data();
    berth_error error{sizeof error, 0, "", ""};
    const berth_status status = program.function(&launch, &error);
    if (status != BERTH_OK && !fault("hides-a-kernel's-failure")) throw Error(status, error.message);
  };
}

struct Queue {
  explicit Queue(Context &context) : context(context) {
    if (fault("has-one-instance") && context.instance.generation != Instance::instances)
      throw Error(BERTH_ERROR_DEVICE_LOST, "a later instance has taken the driver over");
    if (fault("is-bound-to-a-thread") && context.thread != std::this_thread::get_id())
      throw Error(BERTH_ERROR_DRIVER, "no context is current");
  }
  Queue(Context &context, sdk::Native given) : context(context), commands(*static_cast<Commands *>(given.handle)) {}
  ~Queue() {
    if (fault("crashes-with-work-pending") && !commands.empty()) std::raise(SIGSEGV);
  }

  void *native() const { return &commands; }

  void copy(Memory &to, uint64_t to_offset, Memory &from, uint64_t from_offset, uint64_t size) {
    if (fault("copies-whole-words")) size -= size % 4;
    const Command command = [to = to.bytes + to_offset, from = from.bytes + from_offset, size] {
      std::memcpy(to, from, size);
    };
    if (fault("reorders") && to.is_pinned) commands.push_front(command);
    else commands.push_back(command);
  }

  void launch(Program &program, const berth_launch &launch) {
    // A second thread that comes while the first is here finds it.
    static std::mutex launching;
    if (fault("cannot-be-entered-twice")) {
      const std::unique_lock lock(launching, std::try_to_lock);
      if (!lock) throw Error(BERTH_ERROR_DRIVER, "another launch is under way");
      usleep(200);
    }
    commands.push_back(prepare(program, launch));
  }

  Context &context;
  Commands own, &commands = own;
};

struct Event {
  explicit Event(Queue &queue) : queue(queue) {}

  void wait(uint64_t timeout_ns) {
    while (fault("hangs-in-a-second-wait") && is_done) pause();
    if (timeout_ns == 0 && fault("calls-a-timeout-success")) return;
    if (timeout_ns == 0 && !std::exchange(was_polled, true)) throw sdk::timed_out();
    for (const Command &command : std::exchange(queue.commands, {})) command();
    is_done = true;
  }

  Queue &queue;
  bool was_polled = false, is_done = false;
};

struct Recording {
  explicit Recording(Queue &queue) : queue(queue) {}
  ~Recording() {
    if (fault("cancels-replays")) queue.commands.clear();
  }

  void set_launch(uint32_t index, Program &program, const berth_launch &launch) {
    if (index == launches.size()) launches.push_back(prepare(program, launch));
    else if (!fault("ignores-a-replacement")) launches[index] = prepare(program, launch);
  }
  void replay() {
    queue.commands.append_range(launches);
    if (fault("replays-once")) std::ranges::fill(launches, [] {});
  }

  Queue &queue;
  std::vector<Command> launches;
};

struct Broken {
  using Instance = ::Instance;
  using Context = ::Context;
  using Memory = ::Memory;
  using Program = ::Program;
  using Queue = ::Queue;
  using Event = ::Event;
  using Recording = ::Recording;
};

constexpr berth_backend sound = sdk::make_backend<Broken>();

const berth_backend backend = [] {
  berth_backend table = sound;
  if (fault("forgets-struct-size")) table.struct_size = 0;
  if (fault("lacks-a-function")) table.unload = nullptr;
  if (fault("never-ends-its-list"))
    table.device_at = [](berth_instance *all, uint32_t) { return sound.device_at(all, 0); };
  if (fault("throws")) table.create_queue = [](auto...) -> berth_status { throw std::runtime_error("no queue"); };
  if (fault("ignores-revisions"))
    table.find_extension = [](berth_instance *instance, const char *name) {
      return sound.find_extension(instance,
                                  std::string_view(name).starts_with("berth.import") ? BERTH_IMPORT_EXTENSION : name);
    };
  return table;
}();

BERTH_MANIFEST(manifest, {"name" : "broken", "backend" : {"kinds" : ["software"], "formats" : ["cpu"]}});

} // namespace

BERTH_PLUGIN_EXPORT const berth_plugin_entry berth_plugin = {sizeof berth_plugin, 0, &manifest.header, &backend,
                                                             nullptr};
