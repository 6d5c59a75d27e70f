#include "execution/context.h"

namespace berth {
namespace {

// Two calls may each hold what the other needs, so there is a limit.
constexpr std::chrono::seconds longest_wait_for_room{2};
constexpr uint64_t most_idle_bytes = uint64_t{2} << 30;

} // namespace

Context::Context(std::shared_ptr<Driver> driver, uint32_t index, std::string_view backend, const Cache &cache,
                 HostSide &host)
    : driver_(std::move(driver)), device(driver_->devices[index]), host(host), cache_(cache),
      cache_key_(digest({BERTH_VERSION, backend, device.name, device.driver, device.target, device.features})),
      heap_([this](uint64_t bytes) { return allocate_block(BERTH_MEMORY_DEVICE, bytes); },
            device.info.memory_bytes != 0 ? std::min(device.info.memory_bytes / 8, most_idle_bytes) : most_idle_bytes,
            device.info.max_allocation_bytes) {
  berth_context *handle = nullptr;
  driver_->set_up(&berth_backend::create_context, driver_->instance(), index, &handle);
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
      if (may_wait && !deadline) deadline = std::chrono::steady_clock::now() + longest_wait_for_room;
      if (error.code != BERTH_ERROR_OUT_OF_MEMORY) throw;
      if (host.make_room(*this, deadline)) continue;
      // Another thread may have made room meanwhile.
      if (heap_.turnover() == turnover || (deadline && std::chrono::steady_clock::now() > *deadline)) throw;
    }
  }
}

Block Context::allocate_block(uint32_t kind, uint64_t bytes) {
  berth_memory *handle = nullptr;
  void *address = nullptr;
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

void Context::close_lanes() {
  std::vector<std::unique_ptr<Lane>> lanes; // Destroyed after the lock is released.
  (os::lock_state(), lanes.swap(idle_));
}

void Context::lose(const std::string &reason) {
  const auto lock = os::lock_state();
  if (!is_lost_.exchange(true)) loss_ = reason;
}

} // namespace berth
