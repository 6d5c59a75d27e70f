#include "support/runtime.h"

#include <nlohmann/json.hpp>

using namespace test;
using Json = nlohmann::json;

namespace {

Json find(const Json &list, const char *key, const std::string &value) {
  const auto found = std::ranges::find_if(list, [&](const Json &entry) { return entry.at(key) == value; });
  return found != list.end() ? *found : Json();
}

} // namespace

TEST_SUITE("command") {
  TEST_CASE("the JSON has the fixed keys, whatever the files are called") {
    const Scratch folder;
    folder.write("a \"b\"\n\xFF.so", "");
    const Json devices = Json::parse(berth({"devices", "--json"}, {{"BERTH_PLUGIN_PATH", folder.path}}).out);
    CHECK(find(devices["devices"], "id", "cpu:0")["kind"] == "cpu");
    CHECK(find(devices["devices"], "id", "reference:0")["name"].is_string());
    CHECK(find(devices["plugins"], "name", "cpu")["loaded"] == true);
    CHECK(find(devices["plugins"], "path", folder / "a \"b\"\n\xEF\xBF\xBD.so")["reason"] == "it is empty");

    const Json explained =
        Json::parse(berth({"explain", "conv3x3", "--size", "2^30", "--json", "--devices", "cpu"}).out);
    CHECK(explained["chosen"] == "cpu:0");
    CHECK(find(explained["candidates"], "device", "cpu:0")["verdict"] == "fits");
    CHECK(find(explained["candidates"], "device", "cpu:0")["image"].is_string());
    CHECK(find(explained["candidates"], "device", "reference:0")["reason"] ==
          "the devices option 'cpu' leaves reference:0 out");
    CHECK(has(berth({"explain", "saxpy"}, {{"BERTH_DEVICES", "cpu"}}).out, "BERTH_DEVICES=cpu leaves reference:0 out"));
    for (const char *command : {"devices", "bench"}) {
      const Result result = berth({command, "--devices", "none"});
      CHECK((has(result.out + result.err, "--devices matches no") && !has(result.out + result.err, "BERTH_DEVICES")));
    }
    CHECK(Json::parse(berth({"explain", "saxpy", "--json", "--devices", "none"}).out)["chosen"].is_null());
    CHECK(Json::parse(berth({"kernels", "--json"}).out)["kernels"].size() == 10);
    CHECK(Json::parse(berth({"run", "saxpy", "--json", "--size", "2^10+3", "--devices", "cpu"}).out)["scalars"] ==
          "n=1027 a=0.7");
    CHECK(Json::parse(
              berth({"bench", "sum", "--json", "--size", "9", "--devices", "cpu"}).out)["kernels"][0]["of_copy"] > 0);
  }

  TEST_CASE("a size for all the kernels does not give nbody hours of work" * doctest::skip(SANITIZED)) {
    const auto report = nlohmann::json::parse(berth({"bench", "--json", "--size", "2^17", "--devices", "cpu"}).out);
    std::map<std::string, std::string> scalars;
    for (const auto &result : report["kernels"]) scalars[result["kernel"]] = result["scalars"];
    CHECK(scalars["saxpy"].starts_with("n=131072 "));
    CHECK(scalars["nbody"].starts_with("n=8192 "));
  }

  TEST_CASE("bench times each way to call beside plain driver code, and plots the choice") {
    const Scratch scratch;
    const auto bench = [](std::vector<std::string> arguments) {
      arguments.insert(arguments.begin(), {"bench", "--json"});
      return nlohmann::json::parse(berth(arguments, {{"ASAN_OPTIONS", "detect_leaks=0:intercept_tls_get_addr=0"}}).out);
    };
    const auto choice = bench({"sum", "--size", "300", "--devices", "cpu", "--plot", scratch / "times.svg"})["choice"];
    CHECK((choice.size() == 2 && choice[1]["items"] == 300 && choice[1]["chosen"] == "cpu:0"));
    CHECK(has(read_file(scratch / "times.svg"), ">cpu:0</text>"));
    CHECK(bench({"--part", "starts", "--devices", "cpu"})["starts"][0]["ran_on"] == "cpu:0");
    if (!has_plugin("opencl") || pocl_icd().empty()) return;
    const auto calls = bench({"--part", "calls", "--size", "999", "--devices", "opencl"})["calls"];
    CHECK(calls.size() == 8);
    for (const auto &call : calls) CHECK((call["seconds"] > 0 && call["worker_seconds"] > 0));
    CHECK(calls[0]["baselines"]["plain-opencl"] > 0);
  }

  TEST_CASE("the exit status is 0 for yes, 1 for no, and 2 for bad usage") {
    const std::pair<std::vector<std::string>, int> cases[] = {{{"--help"}, 0},
                                                              {{"run", "matmul", "--set", "k=33"}, 0},
                                                              {{"run", "saxpy", "--size", "0"}, 0},
                                                              {{"run", "saxpy", "--no-check"}, 0},
                                                              {{"run", "saxpy", "--set", "a=+1"}, 0},
                                                              {{"run", "saxpy", "--set", "a=+-1"}, 2},
                                                              {{"run", "saxpy", "--size", "+5"}, 0},
                                                              {{"run", "saxpy", "--set", "x=-inf:inf"}, 2},
                                                              {{"run", "saxpy", "--set", "x=nan:1"}, 2},
                                                              {{"run", "saxpy", "--set", "x=inf"}, 2},
                                                              {{"run", "saxpy_f16", "--set", "x=0:65504"}, 0},
                                                              {{"run", "saxpy_f16", "--set", "x=0:70000"}, 2},
                                                              {{"run", "saxpy", "--tolerance", "+1"}, 0},
                                                              {{"run", "saxpy", "--tolerance", "nan"}, 2},
                                                              {{"run", "saxpy", "--devices", "none"}, 1},
                                                              {{"explain", "saxpy", "--devices", "none"}, 1},
                                                              {{"run", "gather", "--set", "index=-5:0"}, 1},
                                                              {{}, 2},
                                                              {{"frobnicate"}, 2},
                                                              {{"run"}, 2},
                                                              {{"run", "saxpi"}, 2},
                                                              {{"run", "saxpy", "--size", "-1"}, 2},
                                                              {{"run", "saxpy", "--size", "1,000"}, 2},
                                                              {{"run", "saxpy", "--size", "2^62"}, 2},
                                                              {{"run", "saxpy", "--size", "2^45"}, 2},
                                                              {{"run", "saxpy", "--set", "b=1"}, 2},
                                                              {{"run", "conv1d", "--set", "width=0"}, 2},
                                                              {{"run", "gather", "--set", "index=3:1"}, 2},
                                                              {{"verify", "--pack", "/no/such.so"}, 2}};
    for (const auto &[arguments, status] : cases) {
      const Result result = berth(arguments, {{"BERTH_DEVICES", "cpu"}});
      CHECK_MESSAGE(result.status == status, result.out, result.err);
    }
  }

  TEST_CASE("run says whether it has checked the result") {
    const auto run_faulty = [](const char *option) {
      return Json::parse(berth({"run", "plain_scatter", "--pack", built("tests/kernels/faults.so"), "--devices", "cpu",
                                "--json", option})
                             .out);
    };
    const Json checked = run_faulty("--size=300"), unchecked = run_faulty("--no-check");
    CHECK((checked["checked"] == true && checked["ok"] == false));
    CHECK((unchecked["checked"] == false && unchecked["ok"] == true && unchecked["error"].is_null()));
  }

  TEST_CASE("verify catches each planted fault") {
    const auto verify = [](const char *kernel) {
      const Result result =
          berth({"verify", kernel, "--pack", built("tests/kernels/faults.so"), "--size", "300", "--json"});
      CHECK(result.status == 1);
      Json results = Json::parse(result.out)["results"];
      REQUIRE(!results.empty());
      return results;
    };
    for (const auto &[kernel, message] : {std::pair("no_tail_guard", "y[1] was written, outside its extent, 1"),
                                          {"native_reads_past", "read past an extent"}}) {
      for (const Json &result : verify(kernel))
        CHECK((has(result["image"], "native") ? has(result["reason"], message) : result["ok"] == true));
    }
    CHECK(has(verify("plain_scatter")[0]["reason"], "faults.berth:18: a race on table["));
    CHECK(has(verify("reads_past")[0]["reason"], "faults.berth:22: a read of x[1] is outside its extent, 1"));
    CHECK(has(verify("leaves_its_slice")[0]["reason"], "so x cannot be 'sliced'"));
    CHECK(has(verify("leaves_a_gap")[0]["reason"], "y[30] is never written"));
    CHECK(has(verify("races_in_shared")[0]["reason"],
              "a race on latest[0]: item 1 writes it, and it was written by item 0"));
  }

  TEST_CASE("the kernels are clean under Oclgrind" *
            doctest::skip(SANITIZED || !fs::exists("/usr/bin/oclgrind") || !has_plugin("opencl"))) {
    const Result result = run({"oclgrind", "--data-races", "--check-api", built("tools/command/berth"), "verify",
                               "--devices", "opencl", "--size", "260"},
                              {{"BERTH_ISOLATE", "0"}, {"BERTH_CACHE_DIR", "off"}});
    CHECK_MESSAGE(result.status == 0, result.out);
    CHECK(result.err == "");
  }

  TEST_CASE("the kernels are clean under the Vulkan validation layers" *
            doctest::skip(SANITIZED ||
                          !fs::exists("/usr/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json") ||
                          !has_plugin("vulkan"))) {
    const Result result = berth({"verify", "--devices", "vulkan", "--size", "5000"},
                                {{"BERTH_ISOLATE", "0"},
                                 {"VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"},
                                 {"VK_LOADER_DEBUG", "layer"},
                                 {"VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT"}});
    CHECK(result.status == 0);
    CHECK(has(result.err, "VK_LAYER_KHRONOS_validation"));
    CHECK_MESSAGE(!has(result.out + result.err, "Validation "), result.out.substr(0, 3000));
  }

  TEST_CASE("the CPU's level counts only what the processor and the system both allow" *
            doctest::skip(SANITIZED || !fs::exists("/usr/bin/qemu-x86_64"))) {
    for (const auto &[cpu, image] : {std::pair("Nehalem", "(x86-64 code)"),
                                     {"Haswell,-xsave", "(x86-64 code)"},
                                     {"Haswell", "(x86-64-v3 code)"}}) {
      const Result result =
          run({"qemu-x86_64", "-cpu", cpu, built("tools/command/berth"), "run", "conv3x3", "--devices", "cpu"});
      CHECK((result.status == 0 && has(result.out, image)));
    }
  }
}
