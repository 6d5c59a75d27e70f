#include "execution/context.h"

namespace berth {

Context::Context(std::shared_ptr<Driver> driver, uint32_t index) : driver_(std::move(driver)) {
  berth_context *handle = nullptr;
  driver_->call(&berth_backend::create_context, driver_->instance(), index, &handle);
  handle_ = driver_->own(handle, &berth_backend::destroy_context);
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
  berth_image source{};
  source.struct_size = sizeof source;
  source.convention = image.convention;
  source.format = image.format.c_str();
  source.entry = image.entry.c_str();
  source.bytes = image.bytes.data();
  source.size = image.bytes.size();
  source.parameters = parameters.data();
  source.parameter_count = static_cast<uint32_t>(parameters.size());
  std::ranges::copy(image.group, source.group);
  if (image.function) {
    const berth_plugin_entry entry = origin->entry();
    if (*image.function >= entry.function_count) damaged("its plugin lacks the function that its manifest names");
    source.function = entry.functions[*image.function];
  }

  berth_program *handle = nullptr;
  berth_program_limits limits{sizeof limits, 0};
  driver_->call(&berth_backend::load, handle_.get(), &source, &handle, &limits);
  sdk::Owner<berth_program *> program = driver_->own(handle, &berth_backend::unload);
  if (limits.max_group_threads != 0 && image.group_threads() > limits.max_group_threads)
    damaged(concat("it needs ", image.group_threads(), " threads in a group, and once compiled can have ", limits.max_group_threads));
  return program;
}

std::unique_ptr<Lane> Context::take_lane(Pool &pool) {
  if (const auto lock = os::lock_state(); !idle_.empty()) {
    std::unique_ptr<Lane> lane = std::move(idle_.back());
    idle_.pop_back();
    return lane;
  }
  return std::make_unique<Lane>(*driver_, handle_.get(), pool);
}

void Context::give_back(std::unique_ptr<Lane> lane) {
  lane->shrink();
  const auto lock = os::lock_state();
  idle_.push_back(std::move(lane));
}

bool Context::trim() {
  std::vector<std::unique_ptr<Lane>> lanes; // Destroyed after the lock is released.
  const auto lock = os::lock_state();
  lanes.swap(idle_);
  return !lanes.empty();
}

} // namespace berth
