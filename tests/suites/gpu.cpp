// What only a real NVIDIA GPU can show. BERTH_TEST_DEVICE=cuda/gpu turns these on where there is one.
#include "suites/backend.h"
#include "suites/late_image.h"
#include "support/buffers.h"

using namespace test;

namespace {

// This runs before main, so it cannot use doctest's assertions.
bool has_sm_90() {
  berth_runtime *runtime = nullptr;
  if (Backend::is_missing() || !has(Backend::wanted(), "cuda") || berth_open(nullptr, &runtime) != BERTH_OK)
    return false;
  const berth_device *const first = berth_device_at(runtime, 0);
  const bool has_it = first != nullptr && first->info->target == std::string("sm_90");
  berth_close(runtime);
  return has_it;
}

} // namespace

TEST_SUITE("gpu" * doctest::skip(Backend::is_missing())) {
  TEST_CASE("with CUDA_VISIBLE_DEVICES empty, no route uses the real GPU") {
    CHECK(first_program({{"BERTH_DEVICES", by_rank}}) == "ran on cuda:0\n");
    CHECK(first_program({{"BERTH_DEVICES", by_rank}, {"CUDA_VISIBLE_DEVICES", ""}}) == "ran on cpu:0\n");
    CHECK(has(berth({"explain", "saxpy"}, {{"CUDA_VISIBLE_DEVICES", ""}}).out, "CUDA_VISIBLE_DEVICES is \"\""));
  }

  TEST_CASE("a real sm_90 card is rejected for an sm_80 cubin, until an image is registered" *
            doctest::skip(!has_sm_90())) {
    check_late_image();
  }

  TEST_CASE("a child forked after real CUDA work runs on the GPU too") {
    const Runtime runtime("cuda");
    CHECK(runtime.saxpy().device == "cuda:0");
    CHECK(holds_in_child([&] { return runtime.saxpy().device == "cuda:0"; }));
  }
}

// A suite of its own, so that it can be run last.
TEST_SUITE("gpu-fault" * doctest::skip(Backend::is_missing())) {
  TEST_CASE(
      "after a real illegal access, calls go on: on the same GPU in a worker, or without workers on another route") {
    berth_options never = BERTH_OPTIONS_INIT;
    never.isolate = "0";
    const Runtime runtime(by_rank), without_workers(by_rank, never);
    runtime.load_pack("faults");
    CHECK(without_workers.saxpy().device == "cuda:0");
    std::vector<float> y{1};
    const Call call = runtime.run("illegal", {berth_i64(1), array(y)});
    CHECK((call.device == "reference:0" && y[0] == 2));
    CHECK(has(call.reason, "illegal address"));
    CHECK(runtime.saxpy().device == "cuda:0");
    // The fault has spoilt CUDA for the whole process, which the other runtime now finds out.
    CHECK(without_workers.saxpy().status == BERTH_OK);
    CHECK(without_workers.saxpy().device.starts_with("opencl:"));
  }
}

TEST_SUITE("gpu-fault-opencl" * doctest::skip(Backend::is_missing())) {
  TEST_CASE(
      "an illegal access in the middle of a queue is reported through OpenCL, where most launches have no event") {
    const Backend &on = Backend::get();
    on.runtime.load_pack("faults");
    const Queue queue(on.runtime, on.id.c_str());
    const Buffer x(on.runtime, 1), y(on.runtime, 1);
    queue.add("saxpy", saxpy_args(1, 1, x, y));
    OK(berth_finish(queue.handle));
    queue.add("saxpy", saxpy_args(1, 1, x, y));
    queue.add("illegal", {berth_i64(1), y});
    queue.add("saxpy", saxpy_args(1, 1, x, y));
    CHECK_MESSAGE(berth_finish(queue.handle) == BERTH_ERROR_KERNEL_FAULT, std::string(berth_last_error()));
    CHECK(y.is_lost());
  }
}
