// Launches that are prepared once and run many times: by the backend's extension if it has one, or else one by one.
#pragma once

#include "loading/driver.h"

namespace berth {

class Recording {
public:
  // `queue` is null on a device that works in place.
  Recording(Driver &driver, berth_queue *queue);

  // As in <berth/abi/record.h>.
  void set_launch(uint32_t index, const berth_launch &launch);
  void replay();

private:
  struct Kept {
    berth_launch launch;
    std::vector<berth_launch_arg> args;
  };

  Driver &driver_;
  berth_queue *queue_;
  sdk::Owner<berth_recording *> handle_;
  std::vector<Kept> kept_;
};

} // namespace berth
