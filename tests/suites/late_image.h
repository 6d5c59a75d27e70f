#pragma once

#include "support/runtime.h"

namespace test {

// On an sm_90 card, real or fake, that OpenCL reaches too.
inline void check_late_image() {
  const Scratch folder;
  fs::copy(built("tests/kernels/only-sm_80.so"), folder.path);
  berth_options options = BERTH_OPTIONS_INIT;
  options.plugin_path = folder.path.c_str();
  const Runtime runtime(by_rank, options);
  CHECK(runtime.explain("saxpy")["cuda:0"].reason == "the sm_80 cubin cannot run on cuda:0 (sm_90); add sm_90 or PTX");
  CHECK(runtime.device("cuda:0") != nullptr);
  const Call before = runtime.saxpy();
  CHECK(before.device.starts_with("opencl:"));
  CHECK(before.fallbacks == 0);
  CHECK(runtime.add_image("saxpy", "cubin", read_file(built("tests/kernels/saxpy-sm_90.cubin"))) == "");
  CHECK(runtime.saxpy().device == "cuda:0");
}

} // namespace test
