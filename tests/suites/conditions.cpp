// The real plugins over fake drivers, in the conditions that users' machines are found in. Each runs the first program,
// which checks its own result, and which must print nothing of Berth's or a driver's.
#include "support/runtime.h"

#include <sstream>

using namespace test;

namespace {

struct Condition {
  const char *settings; // Separated by semicolons: C, L and V are the fakes' scripts, and D is BERTH_DEVICES.
  const char *device;   // Where the call runs, or null if it fails.
  const char *reason;   // In the error; or in the log of the call or `berth explain`.
};

Environment environment_for(const std::string &settings) {
  const std::map<std::string, std::string> names{{"C", "FAKE_CUDA"},     {"L", "FAKE_OPENCL"},
                                                 {"V", "FAKE_VULKAN"},   {"D", "BERTH_DEVICES"},
                                                 {"I", "BERTH_ISOLATE"}, {"T", "BERTH_PROBE_TIMEOUT_MS"}};
  Environment environment;
  std::istringstream list(settings);
  for (std::string entry; std::getline(list >> std::ws, entry, ';');) {
    const std::string name = entry.substr(0, entry.find(':'));
    environment[names.contains(name) ? names.at(name) : name] = entry.substr(entry.find(':') + 1);
  }
  return with_fakes(environment);
}

void check_conditions(std::initializer_list<Condition> conditions) {
  for (const Condition &condition : conditions) {
    INFO(std::string(condition.settings));
    Environment environment = environment_for(condition.settings);
    std::string said = first_program(environment);
    CHECK_MESSAGE(said.starts_with(condition.device != nullptr ? "ran on " + std::string(condition.device) : "error: "),
                  said);
    environment["BERTH_LOG"] = "debug";
    if (condition.device != nullptr && !has(said, condition.reason))
      said = run({built("tests/first")}, environment).err;
    if (condition.device != nullptr && !has(said, condition.reason))
      said += berth({"explain", "saxpy"}, environment).out;
    CHECK_MESSAGE(has(said, condition.reason), said);
  }
}

// Fails each call of one driver in turn. Returns how many there are.
int sweep(const std::string &backend, const std::string &variable, const std::string &fault, const char *isolate) {
  const Scratch scratch;
  Environment environment = with_fakes(
      {{variable, ""}, {"BERTH_ISOLATE", isolate}, {"BERTH_DEVICES", backend}, {"FAKE_TRACE", scratch / "trace"}});
  CHECK(first_program(environment) == "ran on " + backend + ":0\n");
  std::map<int, int> calls; // By process.
  std::istringstream trace(read_file(scratch / "trace"));
  int most = 0;
  for (std::string line; std::getline(trace, line);)
    most = std::max(most, calls[std::stoi(line)] += count(line, " ") == 2);
  environment.erase("FAKE_TRACE");
  for (int call = 1; call <= most; ++call) {
    // With the CPU the call must succeed; without, it may fail, with its input intact.
    const bool has_cpu = call % 2 == 0 || backend == "cuda";
    environment["BERTH_DEVICES"] = has_cpu ? backend + ",cpu" : backend;
    environment[variable] = "#" + std::to_string(call) + "=" + fault;
    INFO(environment[variable]);
    const std::string said = first_program(environment);
    CHECK_MESSAGE(
        (said.starts_with("ran on ") || (!has_cpu && has(said, "no device could run the call\n  " + backend))), said);
  }
  return most;
}

} // namespace

TEST_SUITE("drivers" * doctest::skip(!has_all_fakes())) {
  TEST_CASE("asking for a GPU that is not there is safe and silent, and gives a reason") {
    check_conditions({{"C:", "cuda:0", ""},
                      {"C:cuInit=100", "cpu:0", "no GPU is visible"},
                      {"C:; CUDA_VISIBLE_DEVICES:", "cpu:0", "CUDA_VISIBLE_DEVICES is \"\""},
                      {"C:all=34", "cpu:0", "toolkit's stub, not a driver: /"},
                      {"C:cuInit=35", "cpu:0", "too old"},
                      {"C:cuInit=803", "cpu:0", "version mismatch"},
                      {"C:cuInit=804", "cpu:0", "forward-compatibility"},
                      {"C:cuInit=802", "cpu:0", "nvidia-fabricmanager"},
                      {"C:cuInit=805", "cpu:0", "MPS"},
                      {"C:cuInit=304", "cpu:0", "permission"},
                      {"C:cuInit=999", "cpu:0", "nvidia_uvm"},
                      {"C:cuInit=12345", "cpu:0", "cuInit gave 12345"},
                      {"C:empty=/", "cpu:0", "a count of 0"},
                      {"C:cuDevicePrimaryCtxRetain=46", "cpu:0", "the GPU is busy"},
                      {"C:cuDeviceGetUuid=801", "cuda:0", ""},
                      {"C:cuInit=100; D:cuda", nullptr, "cuda has no device: no GPU is visible"},
                      {"D:gpu", nullptr, "vulkan has no device: no Vulkan driver is installed"},
                      {"L:; POCL_DEVICES:none; D:opencl,cpu", "cpu:0", "has no device"},
                      {"L:clGetDeviceIDs=-6; D:opencl,cpu", "cpu:0", "out of host memory"},
                      {"V:vkEnumeratePhysicalDevices=-3", "cpu:0", "this user may open /dev/dri"}});
  }

  TEST_CASE("a program that never wanted CUDA hears nothing of it, and uses the other vendor's GPU") {
    check_conditions({{"C:load=print cuInit=100; V:gpu=4098", "vulkan:0", ""},
                      {"C:; CUDA_VISIBLE_DEVICES:; L:gpu=4098", "opencl:0", ""},
                      {"C:load=abort; V:gpu=4098; D:-cuda,-cpu", "vulkan:0", ""}});
  }

  TEST_CASE("a driver that crashes, exits, hangs or babbles while it is found is named, and the next one runs") {
    check_conditions({{"C:load=crash", "cpu:0", "killed by SIGSEGV, in /"},
                      {"C:cuInit=crash", "cpu:0", "libcuda.so.1"},
                      {"C:cuInit=abort", "cpu:0", "killed by SIGABRT"},
                      {"C:cuInit=exit", "cpu:0", "exited with status 7, in /"},
                      {"C:cuInit=babble", "cpu:0", "exited with status 0"},
                      {"C:cuInit=hang; T:300", "cpu:0", "did not answer within 300 ms, in /"},
                      {"C:load=hang; T:300", "cpu:0", "libcuda.so.1"},
                      {"C:cuInit=orphan cuDeviceGetCount=crash", "cpu:0", "SIGSEGV"},
                      {"C:cuInit=print cuDeviceGetCount=abort", "cpu:0", "after printing \"fake driver complains\""},
                      {"C:cuDeviceGetName=crash; V:gpu=4318", "vulkan:0", "SIGSEGV"},
                      {"L:clGetPlatformIDs=crash; C:", "cuda:0", "libOpenCL.so.1"},
                      {"V:vkCreateInstance=hang; C:; T:2000", "cuda:0", "libvulkan.so.1"}});
  }

  TEST_CASE("a driver that prints or changes its process runs in a worker") {
    check_conditions({{"C:cuInit=print cuLaunchKernel=print", "cuda:0", "its driver printed: fake driver says hello"},
                      {"C:load=signals", "cuda:0", "starting its driver in a worker"},
                      {"C:cuInit=flush", "cuda:0", "starting its driver in a worker"},
                      {"C:cuInit=locale", "cuda:0", "starting its driver in a worker"},
                      {"C:cuInit=setenv", "cuda:0", "starting its driver in a worker"},
                      {"C:unload=crash", "cuda:0", "starting its driver in a worker"},
                      {"C:unload=print", "cuda:0", "starting its driver in a worker"},
                      {"C:unload=hang; T:500", "cuda:0", "starting its driver in a worker"},
                      {"C:cuInit=orphan", "cuda:0", "starting its driver in a worker"},
                      {"V:; D:vulkan; XDG_RUNTIME_DIR:", "vulkan:0", ""},
                      {"C:cuLaunchKernel=crash; I:1", "cpu:0", "its worker process was killed by SIGSEGV, in /"},
                      // Only the host has the handles of a worker's objects, so an exit in mid-run looks like a leak.
                      {"C:cuModuleLoadDataEx=exit; I:1; ASAN_OPTIONS:detect_leaks=0", "cpu:0",
                       "its worker process exited with status 7"},
                      {"L:clBuildProgram=abort; D:opencl,cpu", "cpu:0", "SIGABRT"},
                      {"L:clWaitForEvents#2=crash; D:opencl,cpu", "cpu:0", "SIGSEGV"}});
  }

  TEST_CASE("images are matched to a device before it is selected") {
    check_conditions({{"C:gpus=61,86", "cuda:1", "cannot run on cuda:0 (sm_61)"},
                      {"C:gpus=130", "cuda:0", "ptx fits cuda:0, once the driver has compiled it"},
                      {"C:gpus=130; CUDA_DISABLE_PTX_JIT:1", "cpu:0", "add sm_130 or PTX"},
                      {"C:version=11040; L:gpu=4318", "opencl:0", "which needs a driver for"},
                      {"C:cuModuleLoadDataEx#1=209", "cuda:0", "has no code for this architecture"},
                      {"C:cuModuleLoadDataEx=222; V:gpu=4318", "vulkan:0", "PTX is newer than the driver"},
                      {"C:threads=128", "cpu:0", "once compiled can have 128"},
                      {"C:memory=4096", "cuda:0", ""},
                      {"C:grid=1", "cuda:0", ""},
                      {"V:gpu=1 groups=1 range=16384", "vulkan:0", ""},
                      {"L:; D:opencl; POCL_MAX_WORK_GROUP_SIZE:64", "opencl:0", "(small groups) fits"}});
  }

  TEST_CASE("devices rank by kind, and software never outranks the CPU") {
    check_conditions({{"L:; V:", "cpu:0", ""},
                      {"L:; V:; D:-cpu", "opencl:0", ""},
                      {"C:; V:gpu=4098 integrated=1", "cuda:0", ""},
                      {"C:integrated=1; V:gpu=4098", "vulkan:0", ""},
                      {"C:; L:gpu=4318; V:gpu=4318", "cuda:0", ""},
                      {"C:gpus=90,90; D:cuda:1,cuda", "cuda:1", ""},
                      {"C:; D:cpu,cuda", "cpu:0", ""}});
  }

  TEST_CASE("a GPU that CUDA_VISIBLE_DEVICES hides is hidden on every route") {
    check_conditions({{"C:; L:gpu=4318; V:gpu=4318; CUDA_VISIBLE_DEVICES:", "cpu:0",
                       "vulkan:0 is hidden: CUDA_VISIBLE_DEVICES is set"},
                      {"C:; V:gpu=4318; CUDA_VISIBLE_DEVICES:; D:vulkan", nullptr, "is hidden"},
                      {"C:gpus=90,90; V:gpu=4318; CUDA_VISIBLE_DEVICES:1; D:vulkan,cpu", "cpu:0", "is hidden"},
                      {"C:gpus=90,90; V:gpu=4318; CUDA_VISIBLE_DEVICES:0; D:vulkan", "vulkan:0", ""}});
  }

  TEST_CASE("a failure at any step moves the call on, unless the fault is the kernel's own") {
    check_conditions({{"C:maps=0 cuMemAlloc#2=2 cuMemAlloc#3=2", "cpu:0", "out of memory"},
                      {"C:maps=0 cuMemAlloc#2=2", "cuda:0", ""},
                      {"C:cuMemHostAlloc=2", "cpu:0", "out of memory"},
                      {"C:cuLaunchKernel=209", "cpu:0", "cuLaunchKernel gave 209"},
                      {"C:cuEventSynchronize#2=702; L:gpu=4318", "opencl:0", "watchdog"},
                      {"C:maps=0 cuMemcpyDtoHAsync#2=100", "cpu:0", "cuMemcpyDtoHAsync gave 100"},
                      {"C:garble=1", "cpu:0", "failed its self-test"},
                      {"L:gpu=1 garble=1", "cpu:0", "failed its self-test"},
                      {"L:gpu=1 clEnqueueNDRangeKernel=-4", "cpu:0", "out of memory"},
                      {"L:gpu=1 clCreateContext=-2", "cpu:0", "busy"},
                      {"V:gpu=1 vkCreateDevice=-4", "cpu:0", "the device was lost"},
                      {"V:gpu=1 vkQueueSubmit#2=-4", "cpu:0", "the device was lost"},
                      {"C:cuEventSynchronize#2=700; V:gpu=4318", "reference:0", "illegal address"},
                      {"C:cuEventSynchronize#2=700; D:cuda,cpu", nullptr, "may be run again only on the reference"},
                      {"C:cuLaunchKernel=999; L:gpu=1 clFlush#2=-6 clFlush#3=-6; D:gpu", nullptr,
                       "cuLaunchKernel gave 999); after a suspend, reload the nvidia_uvm module\n  opencl:0 failed"}});
  }

  TEST_CASE("a fault at each CUDA call in turn") {
    CHECK(sweep("cuda", "FAKE_CUDA", "999", "0") > 60);
    CHECK(sweep("cuda", "FAKE_CUDA", "2", "") > 60);
    CHECK(sweep("cuda", "FAKE_CUDA", "crash", "1") > 60);
  }

  TEST_CASE("a fault at each OpenCL call in turn") { CHECK(sweep("opencl", "FAKE_OPENCL", "-6", "0") > 40); }

  TEST_CASE("a fault at each Vulkan call in turn") { CHECK(sweep("vulkan", "FAKE_VULKAN", "-4", "0") > 40); }

  TEST_CASE("a call that fails in a later slice goes on from there") {
    for (const char *script : {"cuEventSynchronize#5=999", "cuEventSynchronize#12=999", "cuLaunchKernel#14=701",
                               "maps=0 cuMemcpyDtoHAsync#9=999"})
      CHECK(first_program(with_fakes({{"FAKE_CUDA", script}}), 9000001) == "ran on cpu:0\n");
    CHECK(first_program(with_fakes({{"FAKE_CUDA", "cuLaunchKernel#14=2"}}), 9000001) == "ran on cuda:0\n");
    // With nowhere to go on, the error says how far it got.
    const Result result = run({built("tests/first"), "9000001"},
                              with_fakes({{"FAKE_CUDA", "cuLaunchKernel#14=999"}, {"BERTH_DEVICES", "cuda"}}));
    CHECK(has(result.out, "of its 9000001 items are done"));
  }

  TEST_CASE("a bad driver beside a good one is named, and the good one runs") {
    const Scratch folder;
    const std::string icd = built("tests/fakes/fake-icd.so");
    folder.write("cl/bad.icd", icd + "\n");
    for (const char *copy : {"cl/pocl.icd", "cl/pocl-again.icd"}) fs::copy(pocl_icd(), folder / copy);
    folder.write("bad.json", R"({"file_format_version": "1.0.0", "ICD": {"api_version": "1.3.0", "library_path": ")" +
                                 icd + "\"}}");
    for (const std::string backend : {"opencl", "vulkan"}) {
      for (const char *fault : {"load=crash", "load=hang"}) {
        Environment environment{{"OCL_ICD_VENDORS", folder / "cl"},
                                {"VK_DRIVER_FILES", folder / "bad.json:" + lavapipe_manifest()},
                                {"FAKE_ICD", fault},
                                {"BERTH_DEVICES", backend},
                                {"BERTH_PROBE_TIMEOUT_MS", "2000"}};
        CHECK(first_program(environment) == "ran on " + backend + ":0\n");
        if (has(fault, "hang")) continue;
        const std::string listed = berth({"devices"}, environment).out;
        CHECK(has(listed, "was killed by SIGSEGV, in " + icd));
        CHECK(!has(listed, backend + ":1"));
        environment["BERTH_ISOLATE"] = "0";
        CHECK(has(first_program(environment), backend == "opencl" ? "bad.icd: the process" : "bad.json: the process"));
      }
    }
  }

  TEST_CASE("a Vulkan driver runs though an implicit layer crashes") {
    const Scratch folder;
    folder.write("vulkan/implicit_layer.d/bad.json",
                 R"({"file_format_version": "1.0.0", "layer": {"name": "VK_LAYER_bad", "type": "GLOBAL",
        "api_version": "1.3.0", "implementation_version": "1", "description": "", "disable_environment": {"NO_BAD": "1"},
        "library_path": ")" +
                     built("tests/fakes/fake-icd.so") + "\"}}");
    const Environment environment{{"XDG_DATA_HOME", folder.path},
                                  {"VK_DRIVER_FILES", lavapipe_manifest()},
                                  {"FAKE_ICD", "load=crash"},
                                  {"BERTH_DEVICES", "vulkan"}};
    CHECK(first_program(environment) == "ran on vulkan:0\n");
    CHECK(has(berth({"devices"}, environment).out, "SIGSEGV, in " + built("tests/fakes/fake-icd.so")));
  }

  TEST_CASE("with no libcuda, or with the toolkit's own stub, the first program is right and silent") {
    const Scratch folder;
    folder.write("absent/libcuda.so.1", "not a library");
    CHECK(first_program({{"LD_LIBRARY_PATH", folder / "absent"}, {"BERTH_DEVICES", "cuda,cpu"}}) == "ran on cpu:0\n");
    const std::string explained = berth({"explain", "saxpy"}, {{"LD_LIBRARY_PATH", folder / "absent"}}).out;
    CHECK_MESSAGE(
        has(explained, "cuda has no device: " + folder / "absent/libcuda.so.1: file too short; to use an NVIDIA GPU"),
        explained);
    if (!fs::exists(CUDA_STUB)) return;
    fs::create_symlink(CUDA_STUB, folder / "libcuda.so.1");
    CHECK(first_program({{"LD_LIBRARY_PATH", folder.path}, {"BERTH_DEVICES", "cuda,cpu"}}) == "ran on cpu:0\n");
    CHECK(has(berth({"explain", "saxpy"}, {{"LD_LIBRARY_PATH", folder.path}}).out,
              "stub, not a driver: " + folder / "libcuda.so.1"));
  }
}
