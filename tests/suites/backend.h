// The "backend" suite runs the same tests on the device that BERTH_TEST_DEVICE names: an id, or a backend and a kind,
// as in "opencl/software". It is skipped if there is none.
#pragma once

#include "support/runtime.h"

#include <functional>

namespace test {

class Backend {
public:
  static Backend &get();
  // The first call also turns a backend and a kind in BERTH_TEST_DEVICE into an id, for get() and for children.
  static bool is_missing();
  // The id that the variable stands for, once is_missing() is false.
  static std::string wanted();

  // Calls `check` with each image of the kernel that fits the device in force.
  void with_each_image(const std::string &kernel, const std::function<void()> &check);
  Call call(const std::string &kernel, const std::vector<berth_arg> &args) const {
    return runtime.run(kernel, args, &placement);
  }
  void run(const std::string &kernel, const std::vector<berth_arg> &args) const;
  // Checks that `berth verify`, with these options, passes at least `images` images on the device.
  void verify(std::vector<std::string> options, size_t images) const;

  Runtime runtime{""};
  std::string id;
  berth_placement placement = BERTH_PLACEMENT_INIT;

private:
  Backend();
};

} // namespace test

#define BACKEND_SUITE TEST_SUITE("backend" * doctest::skip(test::Backend::is_missing()))
