// What a runtime does over several calls as its drivers come, go and misbehave.
#include "suites/late_image.h"
#include "support/trace.h"

#include <unistd.h>

using namespace test;

TEST_SUITE("drivers" * doctest::skip(!has_all_fakes())) {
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

  TEST_CASE("opening starts no driver, asking creates no context, and an unknown image is loaded but not launched") {
    if (const Scratch scratch;
        relaunched_with_fakes(scratch, {{"FAKE_CUDA", ""}, {"FAKE_OPENCL", "gpu=4318"}, {"FAKE_VULKAN", "gpu=4318"}}))
      return;
    CHECK(Runtime("cpu,cuda").saxpy().device == "cpu:0");
    const Runtime runtime;
    runtime.kernel("saxpy");
    CHECK(trace() == "");
    CHECK(runtime.explain("saxpy")["chosen"].reason == "cuda:0");
    for (const char *id : {"opencl:0", "vulkan:0"}) CHECK(runtime.device(id)->hardware == std::string("cuda:0"));
    for (const char *word : {"program", "CtxRetain", "clCreateContext", "vkCreateDevice"}) CHECK(!has(trace(), word));

    std::string strange = read_file(built("tests/kernels/saxpy-sm_80.cubin"));
    strange[8] = 9;
    CHECK(runtime.add_image("saxpy", "cubin", strange) == "");
    CHECK(runtime.explain("saxpy")["cuda:0"].image == "sm_90 cubin");
    CHECK(has(trace(), "loaded sm_80"));
    CHECK(!has(trace(), "cuLaunchKernel"));
    CHECK(runtime.saxpy().fallbacks == 0);
  }

  TEST_CASE("running out of memory does not retire a device, and a sticky error does") {
    if (relaunched(with_fakes(
            {{"FAKE_CUDA", "cuLaunchKernel#1=2 cuLaunchKernel#2=2 cuLaunchKernel#4=719"}, {"BERTH_ISOLATE", "0"}})))
      return;
    const Runtime runtime;
    for (const auto &[device, fallbacks] : {std::pair("cpu:0", 1U), {"cuda:0", 0}, {"reference:0", 1}, {"cpu:0", 0}}) {
      const Call call = runtime.saxpy();
      CHECK((call.device == device && call.fallbacks == fallbacks));
    }
    CHECK(has(runtime.device("cuda:0")->trouble, "a kernel raised an exception"));
    CHECK(runtime.explain("saxpy")["cuda:0"].code == "lost");
    CHECK(berth_fallback_count(runtime.handle) == 2);
    CHECK(has(runtime.log, "cuda:0 failed with the sm_90 cubin: the GPU is out of memory"));
  }

  TEST_CASE("after a sticky error the next call runs on the same GPU, in a worker") {
    if (relaunched(with_fakes({{"FAKE_CUDA", "cuLaunchKernel#3=700"}}))) return;
    const Runtime runtime;
    for (const char *device : {"cuda:0", "cuda:0", "reference:0", "cuda:0", "cuda:0"})
      CHECK(runtime.saxpy().device == device);
    CHECK(runtime.device("cuda:0")->isolated == 1);
  }

  TEST_CASE("a rescan finds a GPU after a timeout, a resume or a slow boot") {
    if (const Scratch scratch;
        relaunched_with_fakes(scratch, {{"BERTH_PROBE_TIMEOUT_MS", "500"},
                                        {"FAKE_CUDA", "cuInit=hang?" + scratch / "slow" + " cuDriverGetVersion=999?" +
                                                          scratch / "asleep" + " empty=" + scratch / "booting"}}))
      return;
    for (const char *state : {"slow", "asleep", "booting"}) {
      arm(state);
      const Runtime runtime;
      CHECK(runtime.saxpy().device == "cpu:0");
      fs::remove(shared(state));
      CHECK(runtime.saxpy().device == "cpu:0");
      CHECK(berth_rescan(runtime.handle) == BERTH_OK);
      CHECK(runtime.saxpy().device == "cuda:0");
      CHECK(runtime.plugin("cuda")->loaded == 1);
    }
  }

  TEST_CASE("a worker that keeps dying is given up until a rescan") {
    if (const Scratch scratch; relaunched_with_fakes(
            scratch, {{"BERTH_ISOLATE", "1"}, {"FAKE_CUDA", "cuLaunchKernel=crash?" + scratch / "broken"}}))
      return;
    arm("broken");
    const Runtime runtime("cuda,cpu");
    for (const uint32_t fallbacks : {1, 1, 1, 0, 0}) CHECK(runtime.saxpy().fallbacks == fallbacks);
    CHECK(count(trace(), "cuInit") == 3);
    fs::remove(shared("broken"));
    berth_rescan(runtime.handle);
    CHECK(runtime.saxpy().device == "cuda:0");
    CHECK(!has(trace(), "program"));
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

  TEST_CASE("a device without half storage or float atomics gets an image that does without") {
    for (const auto &[hidden, kernel, variant] :
         {std::tuple("storage", "saxpy_f16", "word storage"), {"atomics", "scatter_add", "compare-and-swap"}}) {
      const Result result =
          berth({"run", kernel, "--devices", "vulkan"}, with_fakes({{"FAKE_VULKAN", std::string("hide=") + hidden}}));
      CHECK(result.status == 0);
      CHECK(has(result.out, variant));
    }
  }

  TEST_CASE("verify finds a kernel that a driver gets wrong, and its quarantine lasts until the driver changes") {
    Environment environment = with_fakes({{"FAKE_OPENCL", "gpu=1 garble=2 driver=1.0"}});
    const std::string report = berth({"verify", "saxpy", "--devices", "opencl"}, environment).out,
                      name = "BERTH_QUARANTINE";
    REQUIRE(has(report, name + "=saxpy@"));
    environment[name] = report.substr(report.find(name) + name.size() + 1);
    CHECK(first_program(environment) == "ran on cpu:0\n");
    environment["FAKE_OPENCL"] = "gpu=1 driver=1.1";
    CHECK(first_program(environment) == "ran on opencl:0\n");
  }

  TEST_CASE("compiled code is cached by driver, and no state of the cache fails a call") {
    const Scratch scratch;
    const auto compiles = [&](const std::string &folder, const char *script = "",
                              const std::string &backend = "opencl") {
      fs::remove(scratch / "trace");
      CHECK(first_program(with_fakes({{"FAKE_OPENCL", script},
                                      {"FAKE_VULKAN", ""},
                                      {"BERTH_DEVICES", backend},
                                      {"BERTH_CACHE_DIR", folder},
                                      {"FAKE_TRACE", scratch / "trace"}})) == "ran on " + backend + ":0\n");
      return has(read_file(scratch / "trace"),
                 backend == "opencl" ? "clCreateProgramWithSource" : "vkGetPipelineCacheData");
    };
    const std::string cache = scratch / "a/cache";
    CHECK(compiles(cache));
    CHECK(!compiles(cache));
    const fs::path entry = *fs::directory_iterator(cache);
    std::string flipped = read_file(entry);
    flipped[flipped.size() / 2] ^= 1;
    for (const std::string &damaged : {flipped, flipped.substr(0, 1000), std::string()}) {
      scratch.write(entry, damaged);
      CHECK(compiles(cache));
    }
    CHECK(!compiles(cache));
    CHECK(compiles(cache, "clCreateProgramWithBinary=-42"));
    CHECK(compiles(cache, "driver=2.0"));
    fs::remove(entry);
    fs::create_directories(entry / "in the way");
    for (const std::string &folder :
         {cache, scratch.write("a file", ""), std::string("/proc/no/such"), std::string("off")})
      CHECK(compiles(folder));
    CHECK(compiles(cache, "", "vulkan"));
    CHECK(!compiles(cache, "", "vulkan"));
  }
}
