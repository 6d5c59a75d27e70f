#include "execution/context.h"

namespace berth {
namespace {

// That a pack does not load is a fault of its images, and not of the device.
berth_plugin_entry entry_of(const Plugin &pack) try { return pack.entry(); } catch (const Error &error) {
  throw Error(BERTH_ERROR_INCOMPATIBLE, concat(pack.path, ": ", error.what()), error.remedy);
}

} // namespace

Context::Context(std::shared_ptr<Driver> driver, uint32_t index, CodeCache cache, Pool &pool)
    : driver_(std::move(driver)), cache_(std::move(cache)), pool_(pool) {
  berth_context *handle = nullptr;
  driver_->set_up(&berth_backend::create_context, driver_->instance(), index, &handle);
  handle_ = driver_->own(handle, &berth_backend::destroy_context);
  if ((driver_->devices[index].info.flags & BERTH_DEVICE_IN_PLACE) == 0) check_transfers();
}

// A driver that cannot give back what it was given is found out before it has the program's data.
void Context::check_transfers() {
  std::array<uint32_t, 1024> sent{}, returned{};
  for (uint32_t i = 0; i < sent.size(); ++i) sent[i] = (i + 1) * 0x9E3779B9;
  std::unique_ptr<Lane> lane = take_lane();
  lane->prepare(sizeof sent + sizeof returned);
  lane->upload(lane->buffer(0, sizeof sent), sent.data(), sizeof sent);
  lane->download(returned.data(), lane->buffer(0, sizeof sent), sizeof returned);
  lane->finish();
  if (returned != sent)
    throw Error(BERTH_ERROR_DEVICE_LOST, "it failed its self-test: data came back from it changed",
                "update the driver, or test the hardware");
  give_back(std::move(lane));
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
    const berth_plugin_entry entry = entry_of(*origin);
    if (*image.function >= entry.function_count) damaged("its plugin lacks the function that its manifest names");
    source.function = entry.functions[*image.function];
  }

  berth_program *handle = nullptr;
  berth_program_limits limits{sizeof limits, 0};
  const bool uses_cache = cache_.is_on() && driver_->can_export_code() && !image.function;
  const std::string compiled = uses_cache ? cache_.find(image) : "";
  source.compiled = compiled.empty() ? nullptr : compiled.data();
  source.compiled_size = compiled.size();
  driver_->set_up(&berth_backend::load, handle_.get(), &source, &handle, &limits);
  sdk::Owner<berth_program *> program = driver_->own(handle, &berth_backend::unload);
  if (uses_cache && compiled.empty()) keep_code(image, handle);
  if (limits.max_group_threads != 0 && image.group_threads() > limits.max_group_threads)
    damaged(concat("it needs ", image.group_threads(), " threads in a group, and once compiled can have ",
                   limits.max_group_threads));
  return program;
}

void Context::keep_code(const Image &image, berth_program *program) try {
  uint64_t size = 0;
  driver_->set_up(&berth_backend::export_code, program, static_cast<void *>(nullptr), size, &size);
  std::string code(size, '\0');
  if (size != 0)
    driver_->set_up(&berth_backend::export_code, program, static_cast<void *>(code.data()), uint64_t{code.size()},
                    &size);
  if (size != 0 && size == code.size()) cache_.store(image, code);
} catch (const std::exception &) { // The program works without it.
}

std::unique_ptr<Lane> Context::take_lane() {
  if (const auto lock = os::lock_state(); !idle_.empty()) {
    std::unique_ptr<Lane> lane = std::move(idle_.back());
    idle_.pop_back();
    return lane;
  }
  return std::make_unique<Lane>(*driver_, handle_.get(), pool_);
}

void Context::give_back(std::unique_ptr<Lane> lane) {
  lane->shrink();
  lane->deadline.reset();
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
