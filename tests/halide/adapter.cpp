// The adapter with real Halide: which variant runs, and on which device.
#include "pipeline.h"

#include <csignal>
#include <thread>

using namespace test;

namespace {

// What the example prints with --why. It checks its own result.
std::string example(const Environment &environment) {
  const Result result = run({built("docs/examples/halide/sharpen"), "--why"}, environment);
  INFO(result.out);
  CHECK(result.status == 0);
  CHECK(result.err == "");
  CHECK(count(result.out, "\n") == 3);
  return result.out;
}

// The fake CUDA driver has only what Berth calls. With this, Halide gets as far as asking for a context.
int context_device = -1;
void complete_cuda() {
  for (const char *name : {"cuCtxDestroy_v2", "cuProfilerStop", "cuCtxGetApiVersion", "cuCtxGetDevice",
                           "cuModuleLoadData", "cuMemcpyHtoD_v2", "cuMemcpyDtoH_v2", "cuMemcpyDtoD_v2", "cuMemcpy3D_v2",
                           "cuCtxSynchronize", "cuPointerGetAttribute"})
    intercept(name, +[] { return 999; });
  intercept("cuCtxCreate_v2", +[](void **, unsigned, int device) { return context_device = device, 46; });
}

} // namespace

TEST_SUITE("halide" * doctest::skip(!has_all_fakes())) {
  TEST_CASE("a GPU variant alone aborts where there is no GPU") {
    const Environment environment =
        with_fakes({{"BERTH_TEST_CHILD", "1"}, {"FAKE_CUDA", ""}, {"CUDA_VISIBLE_DEVICES", ""}});
    if (std::getenv("BERTH_TEST_CHILD") != nullptr) {
      complete_cuda();
      add_sm50(counting(64), 2, counting(64));
      return;
    }
    const Result result =
        run({"prlimit", "--core=0", fs::canonical("/proc/self/exe"), "--test-case=a GPU variant alone*"}, environment);
    CHECK(result.status == 128 + SIGABRT);
    CHECK(has(result.out, "CUDA_ERROR_NO_DEVICE cuInit failed"));
  }

  TEST_CASE("the CPU variant runs, silently, and no bad driver enters the program") {
    const std::pair<Environment, const char *> conditions[] = {
        {{}, "sharpen_cuda: cuda has no device: no GPU is visible"},
        {{{"FAKE_CUDA", ""}, {"CUDA_VISIBLE_DEVICES", ""}}, "CUDA_VISIBLE_DEVICES is \"\""},
        {{{"FAKE_CUDA", "cuInit=crash"}}, "SIGSEGV"},
        {{{"FAKE_CUDA", "load=abort"}}, "SIGABRT"},
        {{{"FAKE_CUDA", "cuInit=hang"}, {"BERTH_PROBE_TIMEOUT_MS", "500"}}, "did not answer within 500 ms"},
        {{{"FAKE_CUDA", "cuInit=print"}, {"BERTH_DEVICES", "cuda,cpu"}}, "cuda's driver prints"},
        {{{"FAKE_CUDA", "unload=crash"}, {"BERTH_DEVICES", "cuda,cpu"}}, "fails as its process exits"},
        {{{"FAKE_CUDA", "cuInit=signals"}}, "to allow that, name cuda in BERTH_DEVICES"},
        {{{"FAKE_CUDA", "gpus=35"}}, "the sm_50 ptx cannot run on cuda:0 (sm_35)"},
        {{{"FAKE_CUDA", ""}, {"CUDA_DISABLE_PTX_JIT", "1"}}, "cuda:0 does not load ptx"},
        {{{"FAKE_CUDA", ""}, {"BERTH_DEVICES", "-cuda"}}, "BERTH_DEVICES=-cuda leaves cuda out"},
        {{{"FAKE_CUDA", ""}, {"BERTH_ISOLATE", "1"}}, "BERTH_ISOLATE=1 keeps every driver out"},
        {{{"FAKE_CUDA", ""}, {"FAKE_OPENCL", "gpu=4318"}, {"CUDA_VISIBLE_DEVICES", ""}}, "sharpen_opencl: opencl"},
        {{{"FAKE_OPENCL", "clGetDeviceIDs=crash"}}, "sharpen_opencl: opencl has no device"}};
    for (auto [environment, reason] : conditions) {
      const Scratch scratch;
      environment.insert({{"BERTH_DEVICES", ""}, {"FAKE_TRACE", scratch / "trace"}});
      const std::string said = example(with_fakes(environment));
      INFO(said);
      CHECK(said.starts_with("sharpen_cpu ran on cpu:0"));
      CHECK_MESSAGE(has(said, reason), std::string(reason));
      CHECK(!has(read_file(scratch / "trace"), " program "));
    }
  }

  TEST_CASE("a good driver beside one that crashes is not used, since the loader would load both") {
    const Scratch scratch;
    scratch.write("vendors/a.icd", built("tests/fakes/fake-icd.so"));
    scratch.write("vendors/b.icd", read_file(pocl_icd()));
    const std::string said =
        example(with_software("opencl,cpu", {{"OCL_ICD_VENDORS", scratch / "vendors"}, {"FAKE_ICD", "load=crash"}}));
    CHECK(said.starts_with("sharpen_cpu ran on cpu:0"));
    CHECK(has(said, "opencl would also load a bad driver"));
  }

  TEST_CASE("the OpenCL variant runs where that API works") {
    CHECK(
        example(with_software("cuda,opencl", {{"HL_GPU_DEVICE", "3"}})).starts_with("sharpen_opencl ran on opencl:0"));
  }

  TEST_CASE("only the drivers that are needed are asked, and only once") {
    const Scratch scratch;
    if (relaunched(with_fakes({{"BERTH_DEVICES", ""}, {"FAKE_TRACE", scratch / "trace"}}))) {
      example(with_fakes({{"BERTH_DEVICES", "cpu,gpu"}, {"FAKE_TRACE", scratch / "none"}}));
      CHECK(read_file(scratch / "none") == "");
      CHECK(count(read_file(scratch / "trace"), "cuInit") == 1);
      return;
    }
    for (int i = 0; i < 3; ++i) CHECK(run_add().starts_with("add_cpu on cpu:0"));
  }

  TEST_CASE("Halide opens the CUDA device that fits the variant, and no other API is asked until it fails") {
    const Scratch scratch;
    if (relaunched(
            with_fakes({{"FAKE_CUDA", "gpus=75,90,75"}, {"FAKE_TRACE", scratch / "trace"}, {"HL_GPU_DEVICE", "2"}}))) {
      const std::string trace = read_file(scratch / "trace");
      CHECK(trace.find("program cuInit") < trace.find("clGetPlatformIDs"));
      return;
    }
    complete_cuda();
    berth_halide_pipeline pipeline = BERTH_HALIDE_PIPELINE(
        BERTH_HALIDE_VARIANT(add_opencl), BERTH_HALIDE_VARIANT(add_sm86), BERTH_HALIDE_VARIANT(add_cpu));
    const std::string said = run_add(pipeline);
    CHECK(context_device == 1);
    CHECK(said.starts_with("add_cpu on cpu:0"));
    CHECK_MESSAGE(has(said, "add_sm86: cuda:1 is out of use since add_sm86 failed there: CUDA error"), said);
  }

  TEST_CASE("Halide opens the very OpenCL device that was approved, among others of its name") {
    if (relaunched(with_software("opencl:1", {{"POCL_DEVICES", "basic basic basic"}}))) return;
    using Create = void *(void *, uint32_t, void **, void *, void *, int *);
    using List = int(void *, uint64_t, uint32_t, void **, uint32_t *);
    static void *opened, *listed[3];
    intercept(
        "clGetDeviceIDs", +[](void *platform, uint64_t type, uint32_t room, void **devices, uint32_t *count) {
          original<List>("clGetDeviceIDs")(platform, type, 3, listed, nullptr);
          return original<List>("clGetDeviceIDs")(platform, type, room, devices, count);
        });
    intercept(
        "clCreateContext", +[](void *properties, uint32_t count, void **devices, void *notify, void *user, int *error) {
          opened = devices[0];
          return original<Create>("clCreateContext")(properties, count, devices, notify, user, error);
        });
    CHECK(run_add().starts_with("add_opencl on opencl:1"));
    CHECK(listed[2] != nullptr);
    CHECK(opened == listed[1]);
  }

  TEST_CASE("a Vulkan variant is never run, since its results may be wrong") {
    if (relaunched(with_software("vulkan,cpu"))) return;
    static halide_filter_metadata_t vulkan = *add_cpu_metadata();
    vulkan.name = "add_vulkan";
    vulkan.target = "x86-64-linux-vulkan";
    const berth_halide_variant wrong{[](void **) { return 0; },
                                     []() -> const halide_filter_metadata_t * { return &vulkan; }};
    berth_halide_pipeline pipeline = BERTH_HALIDE_PIPELINE(wrong, BERTH_HALIDE_VARIANT(add_cpu));
    const std::string said = run_add(pipeline);
    CHECK_MESSAGE((said.starts_with("add_cpu") && has(said, "add_vulkan: Halide 21's Vulkan runtime")), said);
  }

  TEST_CASE("a variant is passed over for a feature that the device lacks, or for having two APIs") {
    if (relaunched(with_software("opencl"))) return;
    berth_halide_pipeline pipeline = BERTH_HALIDE_PIPELINE(
        BERTH_HALIDE_VARIANT(add_both), BERTH_HALIDE_VARIANT(add_half), BERTH_HALIDE_VARIANT(add_opencl));
    const std::string said = run_add(pipeline);
    INFO(said);
    CHECK(said.starts_with("add_opencl on opencl:0"));
    CHECK(has(said, "add_both: its target has several GPU APIs"));
    CHECK(has(said, "add_half: the opencl-c source needs cl_khr_fp16, which opencl:0 lacks"));
  }

  TEST_CASE("the program's own runtime decides, and a list without the CPU forbids the CPU variant") {
    if (relaunched(with_fakes({{"BERTH_DEVICES", "cpu"}}))) return;
    berth_options options = BERTH_OPTIONS_INIT;
    options.devices = "gpu";
    berth_runtime *runtime = nullptr;
    REQUIRE(berth_open(&options, &runtime) == BERTH_OK);
    berth_halide_use(runtime);
    const std::string said = run_add();
    CHECK_MESSAGE(said.starts_with("no variant can run\n  add_cpu: the devices option 'gpu' leaves cpu out"), said);
    CHECK(has(said, "add_sm50: cuda has no device"));
  }

  TEST_CASE("an input that has changed is uploaded again, from several threads, and a forked child takes the CPU") {
    if (relaunched(with_software("opencl,cpu"))) return;
    const auto work = [] {
      Floats x = counting(64), total = counting(64);
      x.set_host_dirty(false);
      for (int call = 0; call < 20; ++call) {
        x.data()[0] = static_cast<float>(call);
        CHECK(std::string(berth::halide::run(add, x, 1.0F, total).device) == "opencl:0");
      }
      CHECK(total.data()[0] == 190);
    };
    {
      const std::jthread first(work), second(work);
    }
    CHECK(holds_in_child(
        [] { return has(run_add(), "add_opencl: its driver was started before this process was forked"); }));
  }
}
