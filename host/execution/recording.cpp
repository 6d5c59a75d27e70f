#include "execution/recording.h"

namespace berth {

Recording::Recording(Driver &driver, berth_queue *queue) : driver_(driver), queue_(queue) {
  if (queue == nullptr || !driver.can_record()) return;
  berth_recording *handle = nullptr;
  driver.call(&berth_record_extension::create_recording, queue, &handle);
  handle_ = driver.own(handle, &berth_record_extension::destroy_recording);
}

void Recording::set_launch(uint32_t index, const berth_launch &launch) {
  if (handle_.get() != nullptr) return driver_.call(&berth_record_extension::set_launch, handle_.get(), index, &launch);
  Kept &kept = index < kept_.size() ? kept_[index] : kept_.emplace_back();
  kept.args.assign(launch.args, launch.args + launch.arg_count);
  kept.launch = launch;
}

void Recording::replay() {
  if (handle_.get() != nullptr) return driver_.call(&berth_record_extension::replay, handle_.get());
  for (Kept &kept : kept_) {
    kept.launch.args = kept.args.data();
    try {
      driver_.call(&berth_backend::launch, queue_, &kept.launch);
    } catch (Error &error) {
      error.ran = error.ran || &kept != kept_.data();
      throw;
    }
  }
}

} // namespace berth
