// What a runtime does over several calls as its drivers come, go and misbehave.
#include "support/runtime.h"
#include "support/trace.h"

using namespace test;

TEST_SUITE("drivers" * doctest::skip(!has_all_fakes())) {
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
