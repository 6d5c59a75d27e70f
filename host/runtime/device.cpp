#include "runtime/device.h"

namespace berth {
namespace {

// Gives `slot`, after filling it with make() if it is empty.
template <class T, class Make> std::shared_ptr<T> once(std::shared_ptr<T> &slot, os::Gate &gate, Make &&make) {
  if (const auto lock = os::lock_state(); slot != nullptr) return slot;
  const std::lock_guard making(gate);
  if (const auto lock = os::lock_state(); slot != nullptr) return slot;
  std::shared_ptr<T> made = make();
  const auto lock = os::lock_state();
  return slot = std::move(made);
}

} // namespace

Device::Device(Backend &backend, uint32_t index, Description description)
    : backend(backend), index(index), id(concat(backend.name(), ":", index)), description(std::move(description)) {
  this->description.publish();
}

std::shared_ptr<Context> Device::context() {
  return once(context_, opening_, [this] { return open(); });
}

std::shared_ptr<Context> Device::open() try {
  std::shared_ptr<Driver> driver = backend.driver();
  // The id was given out on the probe's word, and must not come to mean another device.
  const std::vector<Description> &present = driver->devices;
  if (index >= present.size() || present[index].name != description.name || present[index].uuid != description.uuid)
    throw Error(BERTH_ERROR_DEVICE_LOST, "its driver no longer lists it in the same place");
  return std::make_shared<Context>(std::move(driver), index);
} catch (const Error &error) {
  // Starting a driver is slow, so a device that does not open is not tried again at every call.
  throw Error(error.code == BERTH_ERROR_OUT_OF_MEMORY ? error.code : BERTH_ERROR_DEVICE_LOST, error.what(), error.remedy);
}

void Device::retire(const std::string &reason) {
  const auto lock = os::lock_state();
  if (!retired_.exchange(true)) retirement_ = reason;
}

std::string Device::retirement() const {
  const auto lock = os::lock_state();
  return retirement_;
}

bool ranks_before(const Device *a, const Device *b) {
  const auto key = [](const Device *device) {
    return std::make_tuple(device->tier.value_or(SIZE_MAX), device->description.info.kind, -int64_t{device->backend.manifest.priority},
                           std::string_view(device->backend.name()), device->index);
  };
  return key(a) < key(b);
}

std::shared_ptr<Driver> Backend::driver() {
  return once(driver_, starting_, [this] {
    log.write(BERTH_LOG_DEBUG, name(), ": starting its driver");
    return std::make_shared<Driver>(plugin, log);
  });
}

} // namespace berth
