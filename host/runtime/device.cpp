#include "runtime/device.h"

namespace berth {
namespace {
constexpr int max_losses = 3;
}

Device::Device(Backend &backend, Source &source, uint32_t place, uint32_t index, Description given)
    : backend(backend), source(source), place(place), index(index), id(concat(backend.name(), ":", index)),
      fingerprint(digest({backend.name(), given.name, given.driver}).substr(0, 8)), description(std::move(given)) {
  description.publish();
}

std::shared_ptr<Context> Device::open_context() const {
  const auto lock = os::lock_state();
  return is_open() ? context_ : nullptr;
}

std::shared_ptr<Context> Device::context() {
  source.notice_death();
  if (std::shared_ptr<Context> context = open_context()) return context;
  const std::lock_guard opening(opening_);
  if (std::shared_ptr<Context> context = open_context()) return context;
  std::shared_ptr<Context> opened;
  try {
    opened = open();
  } catch (const Error &error) {
    if (error.code == BERTH_ERROR_OUT_OF_MEMORY) throw;
    // The probe could start the driver, so the trouble may be with this process: the program may have used it itself.
    if (source.is_in_worker() || !source.can_isolate() || in_place()) throw;
    source.move_to_worker(nullptr);
    opened = open();
  }
  const auto lock = os::lock_state();
  context_.swap(opened); // The old one is destroyed after the lock is released.
  return context_;
}

std::shared_ptr<Context> Device::open() {
  std::shared_ptr<Driver> driver;
  try {
    driver = source.driver();
    return open_with(driver, nullptr);
  } catch (const Error &error) {
    if (error.code == BERTH_ERROR_OUT_OF_MEMORY) throw;
    if (source.is_in_worker()) source.move_to_worker(driver.get());
    throw Error(BERTH_ERROR_DEVICE_LOST, error.what(), error.remedy);
  }
}

std::shared_ptr<Context> Device::open_with(const std::shared_ptr<Driver> &driver, void *native) {
  const Trace::Span span(backend.settings.trace, [&] { return Trace::Event{"start", "open " + id}; });
  // The id was given out on the probe's word, and must not come to mean another device.
  if (place >= driver->devices.size() || !is(driver->devices[place]))
    throw Error(BERTH_ERROR_DEVICE_LOST, "its driver no longer lists it in the same place");
  auto context = std::make_shared<Context>(driver, place, id, backend.settings.cache, backend.host, native);
  if (!context->has(BERTH_DEVICE_IN_PLACE)) context->check_transfers();
  return context;
}

std::shared_ptr<Driver> Device::shared_driver() {
  std::shared_ptr<Driver> driver = backend.manifest.shares ? source.driver_here() : nullptr;
  if (driver == nullptr || !driver->can_share())
    throw Error(BERTH_ERROR_ARGUMENT, concat("the ", backend.name(), " backend has no handles to share"));
  return driver;
}

std::shared_ptr<Context> Device::shared_context(void *native) {
  const std::shared_ptr<Driver> driver = shared_driver();
  const std::lock_guard opening(opening_);
  const auto suits = [&](const std::shared_ptr<Context> &context) {
    return context != nullptr && &context->driver() == driver.get() && !context->is_lost() &&
           (native == nullptr || context->is_within(native));
  };
  std::erase_if(shared_, [](const std::weak_ptr<Context> &known) { return known.expired(); });
  std::shared_ptr<Context> context = (os::lock_state(), context_);
  for (auto known = shared_.begin(); !suits(context) && known != shared_.end(); ++known) context = known->lock();
  if (!suits(context)) context = open_with(driver, native);
  if (std::ranges::count(shared_, context, &std::weak_ptr<Context>::lock) == 0) shared_.push_back(context);
  std::shared_ptr<Context> old = context; // Destroyed after the lock is released.
  (os::lock_state(), context_.swap(old));
  return context;
}

Device &Device::in_worker() {
  if (backend.settings.isolation == Isolation::never)
    throw Error(BERTH_ERROR_ARGUMENT, "a deadline needs a worker process, and BERTH_ISOLATE is 0", "leave it unset");
  if (backend.plugin.path.empty() || (!in_place() && !source.can_isolate()))
    throw Error(BERTH_ERROR_DRIVER,
                "a kernel there cannot be stopped at a deadline, since its backend cannot run in a worker");
  if (!in_place()) {
    if (!source.is_in_worker()) source.move_to_worker(nullptr);
    return *this;
  }
  const auto lock = os::lock_state();
  if (stand_in_ == nullptr) {
    stand_in_source_ = std::make_unique<Source>(backend.plugin, backend.settings, source.installed, true);
    stand_in_ = std::make_unique<Device>(backend, *stand_in_source_, place, index, worker::through_worker(description));
  }
  return *stand_in_;
}

void Device::note_failure(Context *used, const Error &error) {
  if (error.code != BERTH_ERROR_DEVICE_LOST && error.code != BERTH_ERROR_ABSENT &&
      (error.code != BERTH_ERROR_KERNEL_FAULT || in_place()))
    return;
  const std::string reason = error.with_remedy();
  if (used != nullptr) used->lose(error.what());
  if (in_place() || !source.can_isolate()) return retire(reason);
  // Several calls may report one loss.
  const bool is_news = used == nullptr || (os::lock_state(), source.is_current(used->driver()));
  if (is_news && ++losses_ >= max_losses) retire(concat(reason, " (", max_losses, " times in a row)"));
  restart(used, reason);
}

void Device::restart(Context *used, const std::string &reason) {
  if (used != nullptr) used->lose(reason);
  if (used != nullptr) source.move_to_worker(&used->driver());
  std::shared_ptr<Context> old;
  const auto lock = os::lock_state();
  if (context_.get() == used) old.swap(context_);
}

void Device::retire(const std::string &reason) {
  if (const auto lock = os::lock_state(); !retired_.exchange(true)) retirement_ = reason;
  else return;
  backend.settings.log.write(BERTH_LOG_WARNING, id, " is out of use until a rescan: ", reason);
}

void Device::revive(std::vector<std::shared_ptr<void>> &stale) {
  if (!in_place()) stale.push_back(std::exchange(context_, nullptr));
  losses_ = 0;
  retired_ = false;
}

std::string Device::retirement() const {
  const auto lock = os::lock_state();
  return retirement_;
}

bool ranks_before(const Device *a, const Device *b) {
  const auto key = [](const Device *device) {
    return std::make_tuple(device->tier.value_or(SIZE_MAX), device->description.info.kind,
                           -int64_t{device->backend.manifest.priority}, std::string_view(device->backend.name()),
                           device->index);
  };
  return key(a) < key(b);
}

} // namespace berth
