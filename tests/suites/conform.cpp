// berth conform: it passes our backends, and fails each broken one for the rule that it breaks.
#include "support/runtime.h"

#include <berth/abi/manifest.h>

#include <nlohmann/json.hpp>

#include <cstring>

using namespace test;
using Json = nlohmann::json;

namespace {

const std::string broken = built("tests/conform/broken.so"), opengl = built("docs/examples/berth-opengl.so");

struct Report {
  Report(const std::string &plugin, std::vector<std::string> options = {}, const Environment &environment = {}) {
    options.insert(options.begin(), {"conform", plugin, "--json"});
    const Result result = berth(options, environment);
    REQUIRE_MESSAGE(result.err == "", result.out);
    status = result.status;
    json = Json::parse(result.out);
    for (const Json &finding : json["rules"]) {
      rules[finding["result"]].push_back(finding["rule"]);
      if (finding["result"] == "failed") failures += finding.dump() + "\n";
    }
  }

  void check_passes(std::initializer_list<const char *> among_them) {
    CHECK_MESSAGE(status == 0, failures, json["untested"].dump());
    for (const std::string rule : among_them) CHECK_MESSAGE(std::ranges::count(rules["passed"], rule) != 0, rule);
  }

  int status;
  Json json;
  std::map<std::string, std::vector<std::string>> rules; // By result.
  std::string failures;
};

// No other backend's driver is started, which saves time.
Environment with_fault(const std::string &fault) {
  Environment environment{{"BROKEN", fault}, {"OCL_ICD_VENDORS", "/nonexistent"}, {"VK_DRIVER_FILES", "/nonexistent"}};
  if (const char *const options = std::getenv("ASAN_OPTIONS"); options != nullptr && !fault.empty())
    environment["ASAN_OPTIONS"] = options + std::string(":detect_leaks=0");
  return environment;
}

void check_fails(const std::string &plugin, const std::string &fault, const std::string &rule, const char *reason,
                 const std::vector<std::string> &options = {}) {
  Report report(plugin, options, with_fault(fault));
  INFO(plugin, " ", fault, "\n", report.failures);
  CHECK(report.status == 1);
  const std::vector<std::string> &failed = report.rules["failed"];
  CHECK((failed.empty() ? "none" : failed[0]) == rule);
  CHECK(has(report.failures, reason));
}

std::string installed(const std::string &backend) { return built("host/api/berth/plugins/berth-" + backend + ".so"); }

bool has_mesa_egl() { return fs::exists("/usr/share/glvnd/egl_vendor.d/50_mesa.json"); }

} // namespace

TEST_SUITE("conform") {
  TEST_CASE("without its fault, the broken backend keeps every rule, and the manual has each where the report says") {
    Report report(broken, {}, with_fault(""));
    report.check_passes({});
    CHECK(report.rules["skipped"].empty());
    CHECK(report.rules["passed"].size() > 50);
    const std::string manual = read_file(source("docs/abi.md"));
    for (const Json &finding : report.json["rules"]) {
      std::string heading = finding["manual"].get<std::string>().substr(std::strlen("docs/abi.md#"));
      heading[0] = static_cast<char>(std::toupper(heading[0]));
      const size_t start = std::min(manual.find("\n## " + heading + "\n"), manual.size());
      const std::string section = manual.substr(start, manual.find("\n## ", start + 1) - start);
      CHECK_MESSAGE(has(section, "| `" + finding["rule"].get<std::string>() + "` |"), finding.dump());
    }
  }

  TEST_CASE("each fault of a backend is found, and first under the rule that it breaks") {
    constexpr struct {
      const char *fault, *rule, *reason;
    } cases[] = {
        {"forgets-struct-size", "entry.backend", "struct_size of its berth_backend is 0"},
        {"lacks-a-function", "entry.backend", "lacks one of the required functions"},
        {"lists-a-bare-path", "instance.drivers", "NAME=value"},
        {"succeeds-with-no-device", "instance.create", "ERROR_ABSENT"},
        {"never-ends-its-list", "device.list", "never gives null"},
        {"has-an-undeclared-format", "device.description", "format spirv"},
        {"exits", "instance.context", "exited with status 0 during create_context"},
        {"has-one-instance", "instance.several", "a later instance"},
        {"reorders", "queue.order", "chain of copies"},
        {"copies-whole-words", "memory.offsets", "uploading 3 bytes"},
        {"misreports-exhaustion", "memory.exhaustion", "failed with ERROR_DRIVER"},
        {"calls-a-timeout-success", "event.timeout", "timeout of 0 ns gave OK"},
        {"crashes-with-work-pending", "lifetime.pending", "killed by SIGSEGV during destroy_queue, in "},
        {"leaks", "lifetime.release", "the process grew"},
        {"keeps-a-borrowed-string", "lifetime.borrowed", "SIGSEGV during launch"},
        {"drops-the-last-group", "launch.sizes", "and should be"},
        {"ignores-array-offsets", "launch.offsets", "outside its extent"},
        {"ignores-the-range", "launch.range", "y[0] is 2, and should be 0"},
        {"has-two-axes", "launch.axes", "visits[63] is 0"},
        {"has-16-bit-groups", "launch.groups", "visits[131070] is 0"},
        {"shares-arguments-between-launches", "launch.arguments", "different arguments"},
        {"hides-a-kernel's-failure", "launch.failure", "must give ERROR_KERNEL_FAULT"},
        {"loads-anything", "program.refusal", "must give ERROR_INCOMPATIBLE"},
        {"spoils-compiled-code", "program.code", "the code that export_code gave"},
        {"wants-exact-sizes", "struct.longer", "later minor version"},
        {"reads-past-a-struct", "struct.bounds", "SIGSEGV during create_instance"},
        {"is-bound-to-a-thread", "thread.any", "BERTH_BACKEND_ONE_THREAD"},
        {"cannot-be-entered-twice", "thread.together", "another launch is under way"},
        {"ignores-revisions", "extension.names", "berth.import"},
        {"imports-a-copy", "import.copy", "other bytes"},
        {"wraps-other-memory", "native.wrap", "is not in the original"},
        {"replays-once", "record.replay", "in turn"},
        {"ignores-a-replacement", "record.replace", "replaced"},
        {"cancels-replays", "record.lifetime", "destroyed with its replays"},
        {"drops-high-bits", "results.program", "conform_scalars"},
        {"gives-no-message", "error.report", "gave no message"},
        {"throws", "error.exceptions", "create_queue let an exception out"},
        {"logs-a-newline", "process.log", "with a newline"},
        {"prints", "process.silence", "broken: opening the device"},
        {"crashes-at-exit", "process.exit", "SIGABRT"},
    };
    // A sanitizer makes a whole run slow, and the plain build shows which rule comes first.
    for (const auto &each : cases)
      check_fails(broken, each.fault, each.rule, each.reason,
                  SANITIZED ? std::vector<std::string>{"--rule", each.rule} : std::vector<std::string>{});
    check_fails(broken, "hangs-in-a-second-wait", "event.wait", "hung for 3 s during wait",
                {"--timeout", "3", "--rule", "event"});
  }

  TEST_CASE("each fault of a plugin's file is found") {
    const Scratch scratch;
    const std::string sound = read_file(broken);
    const auto changed = [&](const std::string &from, const std::string &to) {
      return scratch.write("changed.so", replaced(sound, from, to + from.substr(to.size())));
    };
    check_fails(changed(BERTH_MANIFEST_SECTION, ".other"), "", "file.section", "BERTH_MANIFEST");
    check_fails(changed("BERTH\r\n\x1a\1", "BERTH\r\n\x1a\7"), "", "file.version",
                "ABI 7.0, and this Berth has ABI 1.");
    check_fails(changed("\"software\"", "\"hardware\""), "", "file.manifest", "unknown kind");
    check_fails(changed("berth_plugin", "berth_plugon"), "", "file.exports", "berth_plugon");
    check_fails(built("tests/conform/exports-all.so"), "", "file.exports", "pkg-config", {"--rule", "file"});
    check_fails(built("tests/conform/links-libberth.so"), "", "file.links", "libberth", {"--rule", "file"});
  }

  TEST_CASE("a failure names its rule and its place in the manual, and later rules are still checked") {
    const Result result = berth({"conform", broken}, with_fault("crashes-with-work-pending"));
    CHECK(result.status == 1);
    CHECK(has(result.out, "lifetime.pending is broken on broken:0: the process was killed by SIGSEGV"));
    CHECK(has(result.out, "The rule is in docs/abi.md#lifetime"));
    CHECK(has(result.out, " passed, 1 failed, 2 skipped."));
  }

  TEST_CASE("with no device to test, nothing has failed, and the answer is no") {
    const auto check_absent = [](Report report, const char *reason) {
      CHECK(report.status == 1);
      CHECK(report.failures == "");
      CHECK_MESSAGE(has(report.json["untested"].dump(), reason), report.json["untested"].dump());
    };
    check_absent(Report(broken, {}, with_fault("has-no-driver")), "its driver is not installed");
    check_absent(Report(broken, {"--device", "1"}, with_fault("")), "the index 1");
    check_absent(Report(built("tests/kernels/natives.so")), "kernel pack");
    CHECK(has(berth({"conform", broken}, with_fault("has-no-driver")).out, "There is no device to test: "));
  }

  TEST_CASE("bad usage and unreadable input give 2, and say why") {
    const Scratch scratch;
    const auto check_refused = [](const std::vector<std::string> &arguments, const char *reason) {
      const Result result = berth(arguments);
      CHECK(result.status == 2);
      CHECK_MESSAGE(has(result.err, reason), result.err);
    };
    check_refused({"conform"}, "plugin is required");
    check_refused({"conform", scratch / "absent.so"}, "does not exist");
    check_refused({"conform", scratch.write("notes.so", "Some text")}, "not an ELF file");
    check_refused({"conform", scratch.write("cut.so", read_file(broken).substr(0, 5000))}, "truncated");
    check_refused({"conform", broken, "--rule", "memroy"}, "no rule or group is named 'memroy'");
    check_refused({"conform", broken, "--pack", scratch / "notes.so"}, "notes.so: it is not an ELF file");
    check_refused({"conform", broken, "--timeout", "0"}, "--timeout");
  }

  TEST_CASE("the file that is named is tested, even if an installed plugin has its name") {
    const Scratch folder;
    std::string decoy = read_file(built("docs/examples/berth-template.so"));
    folder.write("decoy.so", decoy.replace(decoy.find("\"template\""), 10, "\"broken\"  "));
    Environment environment = with_fault("drops-high-bits");
    environment["BERTH_PLUGIN_PATH"] = folder.path;
    CHECK(has(Report(broken, {"--rule", "results.program"}, environment).failures, "conform_scalars"));
  }

  TEST_CASE("the template conforms") {
    Report(built("docs/examples/berth-template.so"), {}, with_fault(""))
        .check_passes({"launch.range", "results.worker"});
  }
}

TEST_SUITE("conform-cpu" * doctest::skip(!has_plugin("cpu"))) {
  TEST_CASE("the CPU plugin conforms") { Report(installed("cpu")).check_passes({"launch.axes", "results.program"}); }
}

TEST_SUITE("conform-cuda" * doctest::skip(!has_all_fakes())) {
  // The fake driver runs few kernels and ignores their range, so the rest of the rules wait for a GPU.
  TEST_CASE("the CUDA plugin conforms, as far as its fake driver can tell") {
    const std::string rules =
        "file,instance,memory.copy,memory.offsets,queue,event,lifetime,launch.sizes,launch.offsets,"
        "launch.arguments,launch.pinned,program,struct,thread,extension,import,record";
    Report(installed("cuda"), {"--rule", rules}, with_fakes({{"FAKE_CUDA", ""}}))
        .check_passes({"thread.together", "import.launch", "record.replace"});
  }

  TEST_CASE("a GPU that CUDA_VISIBLE_DEVICES hides is not tested through another API") {
    Report report(installed("vulkan"), {}, with_fakes({{"FAKE_VULKAN", "gpu=4318"}, {"CUDA_VISIBLE_DEVICES", ""}}));
    CHECK(report.status == 1);
    CHECK(has(report.json["untested"].dump(), "CUDA_VISIBLE_DEVICES is set"));
  }
}

TEST_SUITE("conform-opencl" * doctest::skip(!has_plugin("opencl") || pocl_icd().empty())) {
  // Its results are the backend suite's to check, since PoCL compiles slowly.
  TEST_CASE("the OpenCL plugin conforms on PoCL") {
    Report(installed("opencl"), {"--rule", "process,error"}, {{"OCL_ICD_VENDORS", pocl_icd()}})
        .check_passes({"memory.exhaustion", "program.code", "import.launch", "process.silence"});
  }
}

TEST_SUITE("conform-vulkan" * doctest::skip(!has_plugin("vulkan") || lavapipe_manifest().empty())) {
  TEST_CASE("the Vulkan plugin conforms on lavapipe") {
    Report(installed("vulkan"), {}, {{"VK_DRIVER_FILES", lavapipe_manifest()}})
        .check_passes({"launch.groups", "import.launch", "record.replace", "results.worker"});
  }
}

TEST_SUITE("conform-opengl" * doctest::skip(!fs::exists(opengl) || !has_plugin("vulkan") || !has_mesa_egl())) {
  TEST_CASE("the OpenGL backend runs packs that were built without it, and rejects what it cannot run, with reasons") {
    const Result random = berth({"verify", "random0", "random2", "--size", "1000", "--tolerance", "0", "--devices",
                                 "opengl", "--pack", opengl, "--pack", built("tests/kernels/random.so")});
    CHECK_MESSAGE(random.status == 0, random.out, random.err);

    Runtime runtime("opengl");
    REQUIRE(berth_load_plugin(runtime.handle, opengl.c_str()) == BERTH_OK);
    runtime.load_pack("language");
    const std::vector<int32_t> a{-7}, b{2};
    std::vector<int64_t> results(16);
    CHECK(runtime.run("integers", {berth_i32(1), array(a), array(b), array(results)}).device == "opengl:0");
    CHECK(results[1] == -14); // By way of a local array of i64.
    const Candidate verdict = runtime.explain("wide_atomics")["opengl:0"];
    CHECK(verdict.verdict == "rejected");
    CHECK(has(verdict.reason, "Int64Atomics"));
  }

  TEST_CASE("the OpenGL backend conforms") {
    Report(opengl).check_passes({"instance.contexts", "results.program", "results.worker"});
  }

  TEST_CASE("without a driver, the OpenGL backend is absent, and silent") {
    Report report(opengl, {}, {{"__EGL_VENDOR_LIBRARY_FILENAMES", "/nonexistent.json"}});
    CHECK(report.failures == "");
    CHECK(has(report.json["untested"].dump(), "EGL lists no device"));
  }
}
