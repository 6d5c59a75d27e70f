// The adapter with real Halide: a GPU variant that fails all the same, and calls that are wrong.
#include "pipeline.h"

using namespace test;

namespace {

// Runs the test case again for each function, with its name in FAULT.
bool relaunched_for(const char *devices, std::initializer_list<const char *> functions) {
  for (const char *function : functions) {
    INFO(std::string(function));
    if (!relaunched(with_software(devices, {{"FAULT", function}}))) return false;
  }
  return true;
}

void check_falls_back(const std::string &device) {
  for (int call = 0; call < 2; ++call) {
    const std::string said = run_add();
    CHECK_MESSAGE(said.starts_with("add_cpu on cpu:0"), said);
    CHECK_MESSAGE(has(said, device), said);
  }
}

} // namespace

TEST_SUITE("halide" * doctest::skip(!has_all_fakes())) {
  TEST_CASE("the CPU variant takes over when an OpenCL call fails") {
    if (relaunched_for("opencl,cpu", {"clGetPlatformIDs", "clGetDeviceIDs", "clGetContextInfo", "clBuildProgram",
                                      "clEnqueueWriteBuffer", "clSetKernelArg", "clEnqueueNDRangeKernel",
                                      "clEnqueueReadBuffer", "clFinish"}))
      return;
    intercept(std::getenv("FAULT"), +[] { return -5; });
    check_falls_back("opencl:0");
  }

  TEST_CASE("the CPU variant takes over when the driver lacks a function of Halide's") {
    if (relaunched(with_fakes({{"FAKE_CUDA", ""}, {"FAKE_OPENCL", ""}, {"BERTH_DEVICES", "cuda,opencl,cpu"}}))) return;
    for (const char *device : {"cuda:0 is out of use", "opencl:0 is out of use"}) check_falls_back(device);
  }

  TEST_CASE("an output that is updated in place is put back after a download that fails half way") {
    if (relaunched(with_software("opencl,cpu"))) return;
    intercept(
        "clEnqueueReadBuffer",
        +[](void *, void *, int, size_t, size_t size, void *to) { return std::memset(to, 0x55, size / 2), -5; });
    check_falls_back("opencl:0 is out of use");
  }

  TEST_CASE("a call that the GPU variant cannot take does not cost the next call its GPU") {
    if (relaunched(with_software("opencl,cpu"))) return;
    const std::string ragged = run_add(add, 100);
    CHECK(ragged.starts_with("add_cpu on cpu:0"));
    CHECK_MESSAGE(has(ragged, "add_opencl: it failed this call on opencl:0: "), ragged);
    float nothing = 0;
    const berth::halide::Outcome empty = berth::halide::run(add, Floats(&nothing, 0), 2.0F, Floats(&nothing, 0));
    CHECK(has(empty.reasons, "is empty or has a negative stride"));
    CHECK(run_add().starts_with("add_opencl on opencl:0"));
  }

  TEST_CASE("a wrong call gives an error that names the argument, and does not abort") {
    if (relaunched(with_software("cpu", {{"HL_NUM_THREADS", "4"}}))) return;
    using berth::halide::run;
    Floats x = counting(1 << 16), total = counting(1 << 16);
    const auto check_fails = [](const berth::halide::Outcome &outcome, berth_status status, const char *part) {
      CHECK(outcome.status == status);
      CHECK_MESSAGE(has(outcome.error, part), std::string(outcome.error));
    };
    check_fails(run(add, x, total), BERTH_ERROR_ARGUMENT, "takes 3 arguments, and was given 2");
    check_fails(run(add, x, 2.0, total), BERTH_ERROR_ARGUMENT, "scale is given with another type");
    check_fails(run(add, Floats(nullptr, 64), 2.0F, total), BERTH_ERROR_ARGUMENT, "x has no host memory");
    check_fails(run(add, static_cast<halide_buffer_t *>(nullptr), 2.0F, total), BERTH_ERROR_ARGUMENT, "x is null");
    check_fails(run(add, counting(5), 2.0F, total), BERTH_ERROR_ARGUMENT, "add_cpu: Input buffer x is accessed at");
    for (int i = 1000; i < x.width(); ++i) x(i) = -1;
    for (int call = 0; call < 50; ++call)
      check_fails(run(add, x, 2.0F, total), BERTH_ERROR_ASSERTION, "Requirement Failed");
  }

  TEST_CASE("the program's own handler still gets the errors of a direct call") {
    if (relaunched(with_software("cpu"))) return;
    static int errors = 0;
    halide_set_error_handler([](void *, const char *) { ++errors; });
    CHECK(!berth::halide::run(add, counting(5), 2.0F, counting(9)));
    CHECK(errors == 0);
    CHECK(add_cpu(counting(5), 2, counting(9)) != 0);
    CHECK(errors == 1);
  }
}
