// How images are registered, which one a device gets, and how its launch is fitted to the device.
#include "suites/late_image.h"
#include "support/trace.h"

#include <unistd.h>

using namespace test;

TEST_SUITE("api") {
  TEST_CASE("an image that disagrees with its signature is refused, and so is a second signature for a name") {
    const Runtime runtime("cpu");
    const std::string scale = "scale(i64 n, f32 a, inout f32 x[n]) over (n)";
    const auto add = [&](const std::string &kernel, const char *source) {
      return runtime.add_image(kernel.c_str(), "opencl-c", source);
    };
    CHECK(has(add(scale, "kernel void scale(long n, global float *x) {}"), "takes 2 parameters"));
    CHECK(has(add(scale, "kernel void scale(int n, float a, global float *x) {}"),
              "takes 4 bytes where the signature has i64 n"));
    CHECK(has(add(scale, "kernel void scale(long n, int a, global float *x) {}"),
              "takes an integer where the signature has f32 a"));
    CHECK(has(add(scale, "kernel void scale(long n, float a, long x) {}"),
              "takes a scalar where the signature has inout f32 x[n]"));
    CHECK(has(add(scale, "kernel void scale(long n, float a, global int *x) {}"), "takes a pointer to i32 where"));
    CHECK(has(runtime.add_image("saxpy", "opencl", "x"), "no backend loads that format"));
    CHECK(has(add(scale, "kernel void other(long n, float a, global float *x) {}"),
              "no entry point named scale, only other"));
    CHECK(has(add("scale(i64 n, f32 x[n]) over (n)", ""), "needs 'in', 'out' or 'inout'"));
    berth_kernel *left_behind = nullptr;
    CHECK(berth_find_kernel(runtime.handle, "scale", &left_behind) == BERTH_ERROR_NOT_FOUND);
    CHECK(add(scale, "\xEF\xBB\xBFkernel void scale(long n, float a,\r\n global float *x) {}\r\n") == "");
    CHECK(has(add("scale(i64 n, f32 a, inout f32 x[2 * n]) over (n)",
                  "kernel void scale(long n, float a, global float *x) {}"),
              "already means"));
    CHECK(runtime.explain("scale")["cpu:0"].reason == "scale has no image in a format that cpu:0 loads; add cpu");
  }
}

TEST_SUITE("drivers" * doctest::skip(!has_all_fakes())) {
  TEST_CASE("OpenCL C and SPIR-V registered from memory run, and one that does not compile gives way with its log") {
    for (const std::string backend : {"opencl", "vulkan"}) {
      const Runtime runtime(backend.c_str());
      const std::string bytes =
          read_file(backend == "opencl" ? source("tests/kernels/marked.cl") : built("tests/kernels/marked.spv"));
      CHECK(runtime.add_image("marked(i64 n, f32 a, inout f32 x[n]) over (n)",
                              backend == "opencl" ? "opencl-c" : "spirv", bytes) == "");
      std::vector<float> x(1001, 2);
      CHECK(runtime.run("marked", {berth_i64(1001), berth_f32(3), array(x)}).status == BERTH_OK);
      CHECK((x == std::vector<float>(1001, 106)));
    }
    const Runtime runtime("opencl");
    CHECK(runtime.add_image("saxpy", "opencl-c",
                            "kernel void saxpy(long n, float a, global float *x, global float *y) { oops; }") == "");
    const Call call = runtime.saxpy();
    CHECK(call.status == BERTH_OK);
    CHECK(call.fallbacks == 1);
    CHECK(has(call.reason, "oops"));
    CHECK(runtime.saxpy().fallbacks == 0);
    CHECK(berth_fallback_count(runtime.handle) == 1);
  }

  TEST_CASE("requirements belong to an image, and enabling one more backend never breaks a call") {
    if (relaunched(with_fakes({{"FAKE_OPENCL", "gpu=1 hide=cl_khr_fp64"}, {"FAKE_VULKAN", "gpu=1 hide=fp64"}}))) return;
    const Runtime runtime;
    runtime.load_pack("language");
    runtime.load_pack("natives");
    CHECK(has(runtime.explain("wide_atomics")["opencl:0"].reason, "needs cl_khr_fp64"));
    CHECK(has(runtime.explain("wide_atomics")["vulkan:0"].reason, "needs Float64"));
    CHECK(has(runtime.explain("needy")["opencl:0"].reason, "needs cl_khr_fp16"));
    CHECK(has(runtime.explain("needy")["vulkan:0"].reason, "needs SubgroupSize128"));
    CHECK(runtime.explain("warp_sum")["vulkan:0"].image == "spirv1.3 module (shared-memory shuffles)");
    std::vector<int32_t> x{2};
    std::vector<int64_t> whole(2);
    std::vector<double> real(1);
    const Call call = runtime.run("wide_atomics", {berth_i32(1), array(x), array(whole), array(real)});
    CHECK(call.device == "cpu:0");
    CHECK(call.fallbacks == 0);
    CHECK(runtime.saxpy().device == "opencl:0");
  }

  TEST_CASE("a device without half storage or float atomics gets an image that does without") {
    for (const auto &[hidden, kernel, variant] :
         {std::tuple("storage", "saxpy_f16", "word storage"), {"atomics", "scatter_add", "compare-and-swap"}}) {
      const Result result =
          berth({"run", kernel, "--devices", "vulkan"}, with_fakes({{"FAKE_VULKAN", std::string("hide=") + hidden}}));
      CHECK(result.status == 0);
      CHECK(has(result.out, variant));
    }
  }

  TEST_CASE("a device with no image is rejected and stays listed, and an image registered later makes it eligible") {
    if (relaunched(with_fakes({{"FAKE_CUDA", "gpus=90"}, {"FAKE_OPENCL", "gpu=4318"}}))) return;
    check_late_image();
  }

  TEST_CASE("an sm_90a image runs on sm_90 alone, and a fatbin's images are matched one by one") {
    if (relaunched(with_fakes({{"FAKE_CUDA", "gpus=90,100,120"}}))) return;
    const Runtime runtime;
    berth_image_source source = BERTH_IMAGE_SOURCE_INIT;
    source.entry = "saxpy";
    CHECK(runtime.add_image("k(i64 n, f32 a, in f32 x[n], inout f32 y[n]) over (n)", "cubin",
                            read_file(built("tests/kernels/saxpy-sm_90a.cubin")), source) == "");
    CHECK(berth_can_run(runtime.kernel("k"), "cuda:0") == BERTH_OK);
    CHECK(berth_can_run(runtime.kernel("k"), "cuda:1") == BERTH_ERROR_INCOMPATIBLE);
    CHECK(runtime.add_image("k", "fatbin", read_file(built("tests/kernels/saxpy.fatbin")), source) == "");
    CHECK(runtime.explain("k")["cuda:0"].image == "sm_90a cubin (registered)");
    CHECK(runtime.explain("k")["cuda:2"].image == "sm_80 ptx (registered)");
    CHECK(has(runtime.add_image("sum", "ptx", read_file(built("tests/kernels/saxpy.ptx")), source),
              "where the signature has"));
  }

  TEST_CASE("launches are split at the limit on groups, and kept short under a watchdog") {
    if (const Scratch scratch; relaunched_with_fakes(scratch, {{"FAKE_CUDA", "grid=20000 watchdog=1"}})) return;
    const Runtime runtime;
    runtime.load_pack("language");
    std::vector<int64_t> last(1);
    CHECK(runtime.run("last_item", {berth_i64((1LL << 32) + 1), array(last)}).device == "cuda:0");
    CHECK(has(trace(), "base 0\n" + std::to_string(getpid()) + " program groups 1024\n"));
    CHECK(has(trace(), "base " + std::to_string((1024 + 3 * 20000) * 65536LL)));
    CHECK(runtime.saxpy(9000001).device == "cuda:0");
  }
}
