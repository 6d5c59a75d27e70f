// The options of berth_open, and the variables that stand for them.
#include "support/runtime.h"

using namespace test;

TEST_SUITE("api") {
  TEST_CASE("shorter and longer options are accepted, and an unset size is not") {
    struct {
      berth_options known = BERTH_OPTIONS_INIT;
      uint64_t later[4] = {1, 2, 3, 4};
    } longer;
    berth_options shorter = BERTH_OPTIONS_INIT, unset{};
    longer.known.struct_size = sizeof longer;
    shorter.struct_size = offsetof(berth_options, plugin_path);
    shorter.isolate = "not read";
    for (const berth_options *options : {&longer.known, &shorter, &unset}) {
      berth_runtime *runtime = nullptr;
      CHECK((berth_open(options, &runtime) == BERTH_OK) == (options != &unset));
      berth_close(runtime);
    }
  }

  TEST_CASE("a setting that cannot be meant is refused by name") {
    for (const char *name :
         {"BERTH_DEVICES", "BERTH_PROBE_TIMEOUT_MS", "BERTH_LOG", "BERTH_ISOLATE", "BERTH_QUARANTINE"})
      CHECK(first_program({{name, "5;x"}}).starts_with(std::string("error: ") + name));
    CHECK(has(first_program({{"BERTH_CACHE_DIR", "~/c"}}), "no shell has expanded"));
    CHECK(has(first_program({{"BERTH_QUARANTINE", "saxpy@vulkan:0"}}), "with a fingerprint"));
    CHECK(first_program({{"BERTH_DEVICES", " CPU : 0 ,\r"},
                         {"BERTH_PROBE_TIMEOUT_MS", " 500\r"},
                         {"BERTH_ISOLATE", "False"},
                         {"BERTH_LOG", ""}}) == "ran on cpu:0\n");
  }

  TEST_CASE("BERTH_DEVICES orders, limits and removes") {
    CHECK(Runtime("reference,cpu").saxpy().device == "reference:0");
    CHECK(Runtime("-gpu").saxpy().device == "cpu:0");
    CHECK(Runtime("-gpu,-cpu,-opencl,-vulkan").saxpy().device == "reference:0");
    const Runtime skipping("metal,cpu:3,cpu");
    CHECK(skipping.saxpy().device == "cpu:0");
    CHECK(has(skipping.log, "skipping 'metal' in the devices option"));
    CHECK(berth_unmatched_entry_at(skipping.handle, 1) == std::string("cpu:3"));
    CHECK(skipping.explain("saxpy")["reference:0"].code == "filter");
    const Call refused = Runtime("metal").saxpy();
    CHECK(refused.status == BERTH_ERROR_NO_DEVICE);
    CHECK(has(refused.error, "'metal' in the devices option matches no device"));
    CHECK(!has(Runtime("gpu").saxpy().error, "write gpu"));
    CHECK(has(first_program({{"BERTH_DEVICES", "metal"}}), "'metal' in BERTH_DEVICES matches no device"));
  }
}
