// What `berth check` and its C API answer.
#include "suites/check.h"

#include <nlohmann/json.hpp>

#include <dlfcn.h>

using namespace test;
using Json = nlohmann::json;
using Names = std::vector<std::string>;

namespace {

const bool no_cuda = !has_plugin("cuda"), no_vulkan = !has_plugin("vulkan");

Environment with_cuda(const std::string &script) { return with_fakes({{"FAKE_CUDA", script}}); }

} // namespace

TEST_SUITE("check") {
  TEST_CASE("PTX is judged by its target and by the driver, however a user spells them") {
    const std::tuple<const char *, const char *, const char *, const char *, const char *> cases[] = {
        {"8.0", "sm_80", "sm_90", "12.4", "all"},
        {"8.5", "sm_80", "sm_90", "12.4", "none"},
        {"8.5", "sm_80", "8.6", "555.42.06", "all"},
        {"8.5", "sm_80", "86", "550.54", "none"},
        {"9.0", "sm_80", " SM_89, compute_90a ", "13", "all"},
        {"9.0", "sm_90", "8.9;9.0", nullptr, "some"},
        {"8.0", "sm_90a", "sm_100", nullptr, "none"},
        {"8.8", "sm_100f", "10.3", nullptr, "all"},
        {"8.8", "sm_100f", "12.0", nullptr, "none"}};
    for (const auto &[version, built_for, target, driver, answer] : cases) {
      const Checked checked = check_bytes(ptx(version, built_for), target, driver);
      CHECK_MESSAGE(checked.answer == answer, checked.reason);
    }
    for (const char *target : {"", "gfx90a", "sm_", "sm_9", "8.", "-86", "sm_86x"})
      CHECK(check_bytes(ptx("8.0", "sm_80"), target).status == BERTH_ERROR_ARGUMENT);
    for (const char *driver : {"12,4", "latest", "1", "300.1", "999", ".4", "12.4.1.0"})
      CHECK(has(check_bytes(ptx("8.0", "sm_80"), "sm_80", driver).reason, "the CUDA version that nvidia-smi shows"));
  }

  TEST_CASE("a driver cannot run a device that is newer than itself") {
    for (const char *version : {"8.0", "9.0"}) {
      const Checked checked = check_bytes(ptx(version, "sm_80"), "sm_120", "12.4");
      REQUIRE(checked.answer == "none");
      CHECK(checked.images == Names{"sm_80.ptx"});
      CHECK(checked.reason == "sm_120 itself needs a driver for 12.8 or later, and has one for 12.4");
      CHECK(checked.result->devices[0]->remedy == std::string("update the driver"));
    }
    const std::string old = ptx("6.0", "sm_70");
    for (const auto &[target, before, first] : {std::tuple("sm_75", "9.2", "10.0"),
                                                {"sm_86", "11.0", "11.1"},
                                                {"sm_90", "11.7", "11.8"},
                                                {"sm_120", "12.7", "12.8"},
                                                {"sm_121", "12.8", "12.9"},
                                                {"sm_110", "12.9", "13.0"}}) {
      CHECK(check_bytes(old, target, before).answer == "none");
      CHECK(check_bytes(old, target, first).answer == "all");
      CHECK(check_bytes(old, target).result->devices[0]->oldest_driver == std::string(first));
    }
    CHECK(check_bytes(ptx("9.0", "sm_80"), "sm_120").result->devices[0]->oldest_driver == std::string("13.0"));
  }

  TEST_CASE("an architecture that is not known is said to be so, and any driver may run it") {
    const Checked checked = check_bytes(ptx("7.0", "sm_80"), "sm_99", "11.0");
    CHECK(checked.answer == "all");
    CHECK(checked.reason.ends_with("; note that sm_99 is not an architecture that Berth knows"));
    CHECK(!has(check_bytes(ptx("7.0", "sm_80"), "sm_52").reason, "note"));
  }

  TEST_CASE("a pack's kernels are its modules" * doctest::skip(no_cuda)) {
    const Checked checked = check_bytes(sample_bytes("pack.o"), "sm_120");
    REQUIRE(checked.answer == "none");
    CHECK(checked.result->module_names[0] == std::string("fill"));
    CHECK(checked.result->devices[0]->remedy == std::string("add sm_120 to berth-compile's --cuda-targets"));
    CHECK(check_against(sample_bytes("pack.o"), sample_bytes("report.json"), "opencl:0").answer == "all");
    CHECK(berth({"check", built("host/api/berth/plugins/berth-cuda.so"), "--target", "sm_121"}).status == 0);
    CHECK(berth({"check", built("host/api/berth/plugins/berth-cpu.so")}).status == 2);
  }

  TEST_CASE("the remedy names the last toolkit for a target that nvcc has dropped") {
    const auto remedy = [](const std::string &bytes, const char *target) {
      return std::string(check_bytes(bytes, target).result->devices[0]->remedy);
    };
    const std::string code = ptx("8.0", "sm_80");
    CHECK(remedy(code, "sm_75") == "build with -gencode arch=compute_75,code=sm_75");
    CHECK(remedy(code, "sm_52") ==
          "build with -gencode arch=compute_52,code=sm_52, using a CUDA 12 toolkit, as later ones refuse sm_52");
    CHECK(has(remedy(code, "sm_35"), "a CUDA 11 toolkit"));
    if (no_cuda) return;
    CHECK(has(remedy(sample_bytes("pack.o"), "sm_70"), "--cuda-targets, with --nvcc from a CUDA 12 toolkit"));
  }

  TEST_CASE("a pack that needs what a device lacks is told of native images" * doctest::skip(no_vulkan)) {
    const Checked checked = check_against(read_file(built("host/api/berth/plugins/berth-vulkan.so")),
                                          sample_bytes("report.json"), "vulkan");
    REQUIRE(has(checked.reason, "Int64"));
    CHECK(has(checked.result->devices[0]->remedy, "give the kernel a native image that does without it"));
  }

  TEST_CASE("a report's software device counts only if it is named") {
    const std::string source = sample_bytes("doubles.cl"), report = sample_bytes("report.json");
    CHECK(check_against(source, report).reason == "the opencl-c source needs cl_khr_fp64, which opencl:0 lacks");
    CHECK(check_against(source, report, "opencl").answer == "some");
    CHECK(check_against(source, report, "opencl:1").answer == "all");
    CHECK(check_against(source, report, "-opencl:0").answer == "none");
    const Checked emulated = check_against(source, replaced(report, "integrated-gpu", "software"));
    CHECK(emulated.answer == "none");
    CHECK(has(emulated.reason, "opencl:1 is not a GPU, so it counts only if it is named"));
    const Checked nowhere = check_against(source, replaced(report, "opencl-c", "other"));
    CHECK(nowhere.answer == "none");
    CHECK(nowhere.reason == "the report has no GPU that loads opencl-c (theirs: its driver is missing)");
    CHECK(has(check_bytes(source, "sm_90").reason, "judge it against this machine"));
  }

  TEST_CASE("an api_version of 0 in a report is not known") {
    const std::string report = replaced(replaced(sample_bytes("report.json"), "13000", "0"), "3000", "0");
    const Checked checked = check_against(ptx("8.0", "sm_80"), report, "cuda:1");
    CHECK(checked.answer == "unknown");
    CHECK(checked.reason.ends_with("needs a driver for 12.8, and the version of cuda:1's is not known"));
    CHECK(check_against(ptx("8.0", "sm_90"), report, "cuda:0").answer == "none");
    CHECK(check_against("kernel void k() {}", report).answer == "all");
  }

  TEST_CASE("each literal group size in OpenCL C must be within the device's limits") {
    const std::string report = replaced(sample_bytes("report.json"), R"(["cl_khr_fp16"])",
                                        R"([], "limits": {"group_threads": 4096, "group_size": [4096, 4096, 64]})");
    const auto kernel = [](const std::string &size) {
      return "kernel __attribute__((reqd_work_group_size(" + size + "))) void k() {}\n";
    };
    for (const std::string &source : {kernel("8192,1,1"), kernel("0x2000, 1u, 1"), kernel("8,1,1") + kernel("128,64,1"),
                                      kernel("8192,1,1") + kernel("8,1,1")})
      CHECK(check_against(source, report).reason ==
            "the opencl-c source cannot run on opencl:0: it needs 8192 threads in a group, and the limit is 4096");
    CHECK(has(check_against(kernel("256,1,1") + kernel("1,1,128"), report).reason, "128 threads along a group's z"));
    for (const std::string &source :
         {kernel("4096,1,1") + kernel("1,4096,1"), kernel("010000,1,1"), kernel("N,1,1"), kernel("8192/2,1,1"),
          "#if BIG\n" + kernel("8192,1,1") + "#endif\n" + kernel("8,1,1")})
      CHECK_MESSAGE(check_against(source, report).answer == "all", source);
  }

  TEST_CASE("SPIR-V is judged by its version, capabilities and limits, not by its bindings" *
            doctest::skip(no_vulkan)) {
    const std::string module = sample_bytes("doubles.spv"), report = sample_bytes("report.json");
    CHECK(check_against(module, report).answer == "all");
    for (const auto &[old, with, reason] : {std::tuple("spirv1.5", "spirv1.3", "cannot run on vulkan:0 (spirv1.3)"),
                                            {"Float64", "Int64", "needs Float64, which vulkan:0 lacks"},
                                            {"1024", "256", "512 threads in a group"},
                                            {"32768", "4095", "4096 bytes of shared memory"}}) {
      const Checked checked = check_against(module, replaced(report, old, with));
      CHECK_MESSAGE((checked.answer == "none" && has(checked.reason, reason)), checked.reason);
    }
    CHECK(check_against(sample_bytes("picture.spv"), report).answer == "unknown");
  }

  TEST_CASE("SPIR-V without a compute entry point is refused" * doctest::skip(no_vulkan)) {
    const std::string module = sample_bytes("doubles.spv"), report = sample_bytes("report.json");
    const size_t model = module.find("main") - 8; // OpEntryPoint has the model, the function, and then the name.
    const uint32_t fragment = 4, compute = 5, opencl_kernel = 6;
    REQUIRE((patched(module, model, compute) == module));
    const Checked checked = check_against(patched(module, model, fragment), report);
    CHECK(checked.status == BERTH_ERROR_ABSENT);
    CHECK(has(checked.reason, "it has no compute code: this SPIR-V module has no compute entry point"));
    CHECK(check_bytes(patched(module, model, opencl_kernel)).status == BERTH_OK);
  }

  TEST_CASE("this machine and its saved report give the same answer, and no image reaches the driver" *
            doctest::skip(!has_all_fakes())) {
    const Scratch folder;
    Environment machine = with_cuda("gpus=90,75");
    const std::string file = sample_path("portable.o"),
                      report = folder.write("report.json", berth({"devices", "--json"}, machine).out);
    machine["FAKE_TRACE"] = folder / "trace";
    const Result here = berth({"check", file, "--json"}, machine);
    const Json json = Json::parse(here.out);
    CHECK((here.status == 1 && json["answer"] == "some"));
    CHECK((json["devices"][0]["compiles_ptx"] == true && json["devices"][1]["answer"] == "none"));
    CHECK(berth({"check", file, "--json", "--report", report}).out == here.out);
    const std::string trace = read_file(folder / "trace");
    CHECK((has(trace, "cuInit") && !has(trace, "cuModule") && !has(trace, "clGetPlatformIDs")));

    CHECK(has(berth({"check", file, "--devices", "cuda:0"}, machine).out, "only by compiling PTX at start-up"));
    machine["CUDA_DISABLE_PTX_JIT"] = "1";
    CHECK(has(berth({"check", file}, machine).out, "set not to compile PTX"));
  }

  TEST_CASE("a backend that --devices leaves out is not blamed" * doctest::skip(!has_all_fakes())) {
    const std::string file = sample_path("sm_90.cubin");
    const auto said = [&](const char *devices) {
      return berth({"check", file, "--devices", devices}, with_cuda("cuInit=100")).out;
    };
    CHECK(said("cpu").ends_with("none: this machine has no device matching 'cpu' that loads cubin\n"));
    CHECK(has(said("gpu"), "(cuda: "));
    CHECK(check_against(read_file(file), sample_bytes("report.json"), "cpu").reason ==
          "the report has no device matching 'cpu' that loads cubin");
  }

  TEST_CASE("without a target or a GPU the images are listed, with the fixed keys") {
    const Scratch folder;
    const std::string file = folder.write("k \xFF.ptx", ptx("8.0", "sm_90a"));
    const Result result = berth({"check", file, sample_path("doubles.cl"), "--json"}, with_cuda("cuInit=100"));
    const Json json = Json::parse(result.out);
    CHECK((result.status == 0 && result.err.empty() && json["answer"] == "unjudged" && json["devices"].empty()));
    CHECK((json["images"][0]["format"] == "ptx" && json["images"][0]["target"] == "sm_90a"));
    CHECK((json["images"][1]["format"] == "opencl-c" && json["images"][1]["file"] == sample_path("doubles.cl")));
  }

  TEST_CASE("check exits with the worst of its files") {
    const Scratch folder;
    const std::string old = folder.write("old", ptx("7.0", "sm_80")), recent = folder.write("new", ptx("9.0", "sm_90"));
    const std::pair<Names, int> cases[] = {{{old, recent, "--target", "sm_90", "--target", "sm_120"}, 0},
                                           {{"--target", "sm_90", "--driver", "12.4", recent, old}, 1},
                                           {{old, "--devices", "cuda:9"}, 1},
                                           {{old, folder / "absent", recent, "--target", "sm_86"}, 2},
                                           {{folder.path}, 2},
                                           {{built("tools/command/berth")}, 2},
                                           {{old, "--driver", "12.4"}, 2},
                                           {{old, "--target", "gfx90a"}, 2},
                                           {{old, "--report", old}, 2},
                                           {{old, "--report", "/dev/zero"}, 2},
                                           {{}, 2}};
    for (auto [arguments, status] : cases) {
      arguments.insert(arguments.begin(), "check");
      const Result result = berth(arguments);
      CHECK_MESSAGE((result.status == status && result.err.empty() == (status != 2)), result.out, result.err);
    }
  }

  TEST_CASE("a program can ask about its own GPU code" * doctest::skip(!has_all_fakes())) {
    if (relaunched(with_cuda("gpus=86,90"))) return;
    const Runtime runtime("");
    void *const library = dlopen(sample_path("loads/fixed.so").c_str(), RTLD_NOW);
    REQUIRE(library != nullptr);
    const void *const kernel = dlsym(library, "load_scale");
    CHECK(berth_can_run_own_code(runtime.handle, kernel, "cuda:0") == BERTH_OK);
    CHECK(berth_can_run_own_code(runtime.handle, kernel, "cuda:1") == BERTH_ERROR_INCOMPATIBLE);
    CHECK(has(berth_last_error(), "fixed.so: the sm_80 cubin cannot run on cuda:1 (sm_90); build with -gencode"));
    CHECK(berth_can_run_own_code(runtime.handle, kernel, "cuda:2") == BERTH_ERROR_NO_DEVICE);
    CHECK(berth_can_run_own_code(runtime.handle, &runtime, "cuda:0") == BERTH_ERROR_ARGUMENT);
    CHECK(berth_can_run_own_code(nullptr, kernel, "cuda:0") == BERTH_ERROR_ARGUMENT);
  }

  TEST_CASE("a request that contradicts itself is refused") {
    berth_check_request request = BERTH_CHECK_REQUEST_INIT;
    CHECK(has(Checked(request).reason, "one of path, address and bytes"));
    request.path = "/no/such/file";
    CHECK(Checked(request).status == BERTH_ERROR_NOT_FOUND);
    request.driver = "12.4";
    CHECK(has(Checked(request).reason, "driver is set without targets"));
    request.report = request.targets = "sm_90";
    CHECK(has(Checked(request).reason, "only one of runtime, targets and report"));
    CHECK(berth_check(&request, nullptr) == BERTH_ERROR_ARGUMENT);
  }
}
