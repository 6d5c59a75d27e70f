#include "runtime/source.h"

namespace berth {

Source::Source(const Plugin &plugin, const Settings &settings, InstalledDriver installed, bool is_stand_in)
    : installed(std::move(installed)), is_isolated(is_stand_in), plugin_(plugin), settings_(settings),
      is_stand_in_(is_stand_in) {}

bool Source::can_isolate() const {
  return settings_.isolation != Isolation::never && (is_stand_in_ ? !plugin_.path.empty() : is_probed(plugin_));
}

void Source::adopt(const std::shared_ptr<worker::Helper> &helper) {
  const bool is_sure = settings_.isolation == Isolation::always;
  std::shared_ptr<Driver> proxy = is_sure ? worker::proxy_driver(helper, settings_.log) : nullptr;
  const auto lock = os::lock_state();
  changed_signals_ = helper->survey.changed_signals;
  if (here_.expired() && can_isolate())
    is_isolated = is_isolated || is_sure || !installed.setting.empty() || !helper->survey.changes.empty();
  if (driver_ != nullptr || proxy == nullptr) return;
  driver_.swap(proxy);
  helper_ = helper;
}

std::shared_ptr<Driver> Source::driver() {
  const std::lock_guard starting(starting_);
  std::shared_ptr<Driver> driver;
  bool in_worker = false;
  {
    const auto lock = os::lock_state();
    if (driver_ != nullptr && (driver_->is_usable() || !can_isolate())) return driver_;
    // A forked child cannot know what its parent had done with a driver.
    in_worker = is_isolated = is_isolated || (can_isolate() && os::fork_count() != 0);
  }
  driver = start(in_worker);
  const auto lock = os::lock_state();
  driver_.swap(driver); // The old one is destroyed after the lock is released.
  return driver_;
}

std::shared_ptr<Driver> Source::driver_here() {
  if (settings_.isolation == Isolation::always && can_isolate())
    throw Error(BERTH_ERROR_ARGUMENT, "BERTH_ISOLATE is 1, and nothing can be shared with a driver in a worker process",
                "leave it unset");
  if (!installed.setting.empty())
    throw Error(
        BERTH_ERROR_DRIVER,
        concat("another driver of ", plugin_.manifest.name, " is broken, so this one runs only in a worker process"),
        "remove the one that `berth devices` names");
  const std::lock_guard starting(starting_);
  std::shared_ptr<Driver> driver = (os::lock_state(), here_.lock());
  if (driver == nullptr) driver = start(false);
  if (!driver->is_usable())
    throw Error(BERTH_ERROR_DEVICE_LOST, "its driver was started before this process was forked", "fork first");
  std::shared_ptr<Driver> old = driver; // Destroyed after the lock is released.
  const auto lock = os::lock_state();
  driver_.swap(old);
  is_isolated = false;
  return driver;
}

std::shared_ptr<Driver> Source::start(bool in_worker) {
  settings_.log.write(BERTH_LOG_DEBUG, plugin_.manifest.name, ": starting its driver", in_worker ? " in a worker" : "");
  const Trace::Span span(settings_.trace, [&] {
    return Trace::Event{"start", concat("start ", plugin_.manifest.name, in_worker ? " in a worker" : "")};
  });
  if (in_worker) {
    auto helper = std::make_shared<worker::Helper>(plugin_, installed, settings_.helper, settings_.log);
    worker::Helper::await_surveys(std::array{helper.get()});
    if (const std::optional<Error> &problem = helper->survey.problem) throw Error(*problem);
    (os::lock_state(), helper_ = helper);
    return worker::proxy_driver(std::move(helper), settings_.log);
  }
  const bool has_driver = plugin_.manifest.backend && plugin_.manifest.backend->probe;
  const Driver::Traits traits{!has_driver, has_driver, (os::lock_state(), changed_signals_)};
  const os::DriverCall call;
  if (has_driver && !call.is_granted()) throw Error(BERTH_ERROR_DEVICE_LOST, "the program is exiting");
  const os::KeepState kept(traits.changed_signals); // Loading the library may be enough to change them.
  auto driver = std::make_shared<Driver>(backend_of(plugin_), Driver::options_for(settings_.log), traits);
  (os::lock_state(), here_ = driver);
  return driver;
}

void Source::notice_death() {
  std::shared_ptr<Driver> present;
  std::shared_ptr<worker::Helper> helper;
  if (const auto lock = os::lock_state(); is_isolated && driver_ != nullptr && driver_->is_usable()) {
    // Looking takes system calls, which a run of short calls should not pay for each time.
    const os::Clock::time_point now = os::Clock::now();
    if (now - looked_ < std::chrono::milliseconds(5)) return;
    looked_ = now;
    present = driver_;
    helper = helper_.lock();
  }
  try {
    if (helper != nullptr) helper->check_alive();
  } catch (const Error &error) {
    settings_.log.write(BERTH_LOG_WARNING, plugin_.manifest.name, ": ", error.what());
    move_to_worker(present.get());
  }
}

void Source::move_to_worker(const Driver *used) {
  std::shared_ptr<Driver> old;
  const auto lock = os::lock_state();
  if (!is_isolated || used == driver_.get()) old.swap(driver_);
  is_isolated = true;
}

} // namespace berth
