#include "execution/context.h"

namespace berth {
namespace {

// Two calls may each hold what the other needs, so there is a limit.
constexpr std::chrono::seconds longest_wait_for_room{2};
constexpr uint64_t most_idle_bytes = uint64_t{2} << 30;

} // namespace

Context::Context(std::shared_ptr<Driver> driver, uint32_t index, const std::string &id, const Cache &cache,
                 HostSide &host, void *native)
    : driver_(std::move(driver)), id(id), device(driver_->devices[index]), host(host), cache_(cache),
      cache_key_(digest(
          {BERTH_VERSION, id.substr(0, id.find(':')), device.name, device.driver, device.target, device.features})),
      heap_([this](uint64_t bytes) { return allocate_block(BERTH_MEMORY_DEVICE, bytes); },
            device.info.memory_bytes != 0 ? std::min(device.info.memory_bytes / 8, most_idle_bytes) : most_idle_bytes,
            device.info.max_allocation_bytes) {
  berth_context *handle = nullptr;
  if (native != nullptr)
    driver_->set_up(&berth_native_extension::join_context, driver_->instance(), index, native, &handle);
  else driver_->set_up(&berth_backend::create_context, driver_->instance(), index, &handle);
  handle_ = driver_->own(handle, &berth_backend::destroy_context);
}

void Context::check_transfers() {
  std::array<uint32_t, 1024> sent{}, returned{};
  for (uint32_t i = 0; i < sent.size(); ++i) sent[i] = (i + 1) * 0x9E3779B9;
  with_lane([&](Lane &lane) {
    lane.prepare(Ring::carrying(sizeof sent + sizeof returned));
    lane.upload(lane.scratch(0, sizeof sent), 0, sent.data(), sizeof sent);
    lane.download(returned.data(), lane.scratch(0, sizeof sent), 0, sizeof returned);
  });
  if (returned != sent)
    throw Error(BERTH_ERROR_DEVICE_LOST, "it failed its self-test: data came back from it changed",
                "update the driver, or test the hardware");
}

berth_program *Context::program(const Signature &signature, const Image &image, const Plugin *origin) {
  const auto find = [&] {
    const auto lock = os::lock_state();
    const auto found = programs_.find(&image);
    return found != programs_.end() ? std::optional(found->second.get()) : std::nullopt;
  };
  if (const auto loaded = find()) return *loaded;
  const std::lock_guard loading(loading_);
  if (const auto loaded = find()) return *loaded;
  sdk::Owner<berth_program *> loaded = load(signature, image, origin);
  const auto lock = os::lock_state();
  return programs_.emplace(&image, std::move(loaded)).first->second.get();
}

sdk::Owner<berth_program *> Context::load(const Signature &signature, const Image &image, const Plugin *origin) {
  const std::vector<berth_launch_arg> parameters = launch_parameters(signature, image);
  berth_image source = loadable(image, parameters, origin);

  berth_program *handle = nullptr;
  berth_program_limits limits{sizeof limits, 0};
  const bool uses_cache = cache_.is_on() && driver_->can_export_code() && !image.function;
  const std::string key = uses_cache ? digest({cache_key_, image.format, image.entry, image.bytes}) : "";
  const std::string compiled = uses_cache ? cache_.find(key) : "";
  source.compiled = compiled.empty() ? nullptr : compiled.data();
  source.compiled_size = compiled.size();
  const Trace::Span span(host.trace, [&] {
    return Trace::Event{"compile",
                        "load " + image.kernel,
                        {{"device", id}, {"image", image.name()}, {"cached bytes", compiled.size()}}};
  });
  driver_->set_up(&berth_backend::load, handle_.get(), &source, &handle, &limits);
  sdk::Owner<berth_program *> program = driver_->own(handle, &berth_backend::unload);
  if (uses_cache && compiled.empty()) keep_code(key, handle);
  if (limits.max_group_threads != 0 && image.group_threads() > limits.max_group_threads)
    damaged(concat("it needs ", image.group_threads(), " threads in a group, and once compiled can have ",
                   limits.max_group_threads));
  return program;
}

void Context::keep_code(const std::string &key, berth_program *program) try {
  uint64_t size = 0;
  driver_->set_up(&berth_backend::export_code, program, static_cast<void *>(nullptr), size, &size);
  std::string code(size, '\0');
  if (size != 0)
    driver_->set_up(&berth_backend::export_code, program, static_cast<void *>(code.data()), uint64_t{code.size()},
                    &size);
  if (size != 0 && size == code.size()) cache_.store(key, code);
} catch (const std::exception &) { // The program works without it.
}

std::unique_ptr<Lane> Context::take_lane() {
  if (const auto lock = os::lock_state(); !idle_.empty()) {
    std::unique_ptr<Lane> lane = std::move(idle_.back());
    idle_.pop_back();
    return lane;
  }
  return std::make_unique<Lane>(*this);
}

void Context::give_back(std::unique_ptr<Lane> lane) {
  lane->reset();
  const auto lock = os::lock_state();
  idle_.push_back(std::move(lane));
}

Heap::Lease Context::allocate(uint64_t bytes, bool may_wait) {
  for (Timeline::Deadline deadline;;) {
    const uint64_t turnover = heap_.turnover();
    try {
      return heap_.take(bytes);
    } catch (const Error &error) {
      if (may_wait && !deadline) deadline = os::Clock::now() + longest_wait_for_room;
      if (error.code != BERTH_ERROR_OUT_OF_MEMORY) throw;
      if (host.make_room(*this, deadline)) continue;
      // Another thread may have made room meanwhile.
      if (heap_.turnover() == turnover || (deadline && os::Clock::now() > *deadline)) throw;
    }
  }
}

Block Context::allocate_block(uint32_t kind, uint64_t bytes) {
  berth_memory *handle = nullptr;
  void *address = nullptr;
  const auto traced = span("memory", kind == BERTH_MEMORY_PINNED ? "allocate pinned" : "allocate", bytes);
  driver_->call(&berth_backend::allocate, handle_.get(), kind, bytes, &handle, &address);
  return {{static_cast<char *>(address), nullptr}, driver_->own(handle, &berth_backend::release), bytes};
}

sdk::Owner<berth_queue *> Context::make_queue() {
  berth_queue *queue = nullptr;
  driver_->call(&berth_backend::create_queue, handle_.get(), &queue);
  return driver_->own(queue, &berth_backend::destroy_queue);
}

void Context::upload(berth_memory *to, uint64_t offset, const void *from, uint64_t bytes) {
  with_lane([&](Lane &lane) {
    lane.prepare(Ring::carrying(bytes));
    lane.upload(to, offset, from, bytes);
  });
}

void Context::download(void *to, berth_memory *from, uint64_t offset, uint64_t bytes) {
  with_lane([&](Lane &lane) {
    lane.prepare(Ring::carrying(bytes));
    lane.download_early(to, from, offset, bytes);
  });
}

sdk::Owner<berth_memory *> Context::wrap_memory(void *handle, uint64_t bytes, bool &is_read_only) {
  berth_memory *memory = nullptr;
  berth_role role = BERTH_INOUT;
  driver_->call(&berth_native_extension::wrap_memory, handle_.get(), handle, bytes, &memory, &role);
  is_read_only = is_read_only || role == BERTH_IN;
  return driver_->own(memory, &berth_backend::release);
}

sdk::Owner<berth_queue *> Context::wrap_queue(void *handle) {
  berth_queue *queue = nullptr;
  driver_->call(&berth_native_extension::wrap_queue, handle_.get(), handle, &queue);
  return driver_->own(queue, &berth_backend::destroy_queue);
}

void *Context::handle_of(berth_memory *memory) {
  void *handle = nullptr;
  driver_->call(&berth_native_extension::memory_handle, memory, &handle);
  return handle;
}

void *Context::handle_of(berth_queue *queue) {
  void *handle = nullptr;
  driver_->call(&berth_native_extension::queue_handle, queue, &handle);
  return handle;
}

bool Context::is_within(void *native) {
  void *own = nullptr;
  driver_->call(&berth_native_extension::context_handle, handle_.get(), &own);
  return own == native;
}

void Context::await_program() {
  if (!driver_->can_await_context()) return;
  const auto traced = span("wait", "wait for the program");
  driver_->call(&berth_native_extension::await_context, handle_.get());
}

void Context::close_lanes() {
  std::vector<std::unique_ptr<Lane>> lanes; // Destroyed after the lock is released.
  (os::lock_state(), lanes.swap(idle_));
}

void Context::lose(const std::string &reason) {
  const auto lock = os::lock_state();
  if (!is_lost_.exchange(true)) loss_ = reason;
}

} // namespace berth
