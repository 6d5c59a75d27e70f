// Every image of a kernel on every allowed device that it fits, against the reference, at awkward sizes.
#pragma once

#include "workload.h"

namespace berth::command {

// One image on one device.
struct Trial {
  std::string device;
  const berth_image_info *image;
  int runs = 0;
  double error = 0;
  std::string failure = {};
  bool is_wrong = false; // It ran, and gave another result.
};

class Verification {
public:
  Verification(berth_kernel *kernel, const Options &options);
  void run();

  std::vector<Trial> trials;
  std::string problem; // Why the images could not be judged.

private:
  // False if larger sizes are not worth trying.
  bool try_all(Workload &input);

  berth_kernel *kernel_;
  const Options &options_;
};

} // namespace berth::command
