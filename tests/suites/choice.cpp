// The automatic choice. The fake GPU does nbody in no time, and each case sizes its calls to one processor, so the
// margins between the devices are many times any noise.
#include "support/buffers.h"
#include "support/trace.h"

#include <nlohmann/json.hpp>

#include <cmath>

using namespace test;

namespace {

constexpr int huge = 200000, most_calls = 3000;

bool relaunched_to_choose(const Scratch &scratch, Environment environment) {
  environment.insert({{"BERTH_DEVICES", ""}, {"BERTH_CACHE_DIR", scratch / "cache"}});
  if (relaunched_with_fakes(scratch, environment)) return true;
  keep_to_one_cpu();
  return false;
}

Call nbody(const Runtime &runtime, int n) {
  const std::vector<float> body = numbers(4 * n, 1);
  std::vector<float> accel(3 * n);
  return runtime.run("nbody", {berth_i32(n), berth_f32(1), array(body), array(accel)});
}

// How many bodies keep this machine's CPU busy for about that long.
int bodies_for(double milliseconds) {
  constexpr int n = 1024;
  const Runtime runtime("cpu");
  std::chrono::duration<double, std::milli> least(1e9);
  for (int turn = 0; turn < 7; ++turn) {
    const auto start = std::chrono::steady_clock::now();
    nbody(runtime, n);
    least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
  }
  return static_cast<int>(n * std::sqrt(milliseconds / least.count()));
}

// How many calls go elsewhere before one runs on `device`.
int calls_before(const std::string &device, const std::function<Call()> &call) {
  int calls = 0;
  while (calls < most_calls && call().device != device) ++calls;
  return calls;
}

int count_on(const std::string &device, int calls, const std::function<Call()> &call) {
  int there = 0;
  while (calls-- > 0) there += call().device == device;
  return there;
}

} // namespace

TEST_SUITE("choice" * doctest::skip(!has_all_fakes())) {
  TEST_CASE("small work starts no driver and writes no file, however much of it there is") {
    if (const Scratch scratch; relaunched_to_choose(scratch, {{"FAKE_CUDA", ""}, {"FAKE_VULKAN", "gpu=1"}})) return;
    CHECK(first_program({}, 1024) == "ran on cpu:0\n");
    CHECK(!fs::exists(shared("cache")));
    const Runtime runtime;
    for (const int64_t n : {1, 1024, 5003}) CHECK(count_on("cpu:0", 2100, [&] { return runtime.saxpy(n); }) == 2100);
    CHECK(runtime.saxpy(3000000).device == "cpu:0");
    CHECK(trace() == "");
  }

  TEST_CASE("one first large call starts the best GPU alone, and small ones stay on the CPU after it") {
    if (const Scratch scratch; relaunched_to_choose(scratch, {{"FAKE_CUDA", ""}, {"FAKE_VULKAN", "gpu=4318"}})) return;
    const Runtime runtime;
    CHECK(nbody(runtime, huge).device == "cuda:0");
    CHECK(!has(trace(), "vkCreateInstance"));
    CHECK(nbody(runtime, 8).device == "cpu:0");
    const int middling = bodies_for(10);
    CHECK(nbody(runtime, middling).status == BERTH_OK);
    CHECK(count_on("cuda:0", 10, [&] { return nbody(runtime, middling); }) >= 9);
  }

  TEST_CASE("a loop starts the GPU once it has lost what that costs, and the next program knows both times") {
    if (const Scratch scratch; relaunched_to_choose(scratch, {{"FAKE_CUDA", ""}})) return;
    const int middling = bodies_for(10);
    {
      const Runtime runtime;
      const int waited = calls_before("cuda:0", [&] { return nbody(runtime, middling); });
      CHECK((waited >= 2 && waited < most_calls));
      CHECK(count_on("cuda:0", 20, [&] { return nbody(runtime, middling); }) == 20);
    }
    const auto report =
        nlohmann::json::parse(berth({"explain", "nbody", "--size", std::to_string(middling), "--json"}).out);
    std::map<std::string, nlohmann::json> on;
    for (const auto &candidate : report["candidates"]) on[candidate["device"]] = candidate;
    CHECK((on["cuda:0"]["basis"] == "measured" && on["cpu:0"]["basis"] == "measured"));
    CHECK((on["cuda:0"]["run_seconds"] < on["cpu:0"]["run_seconds"] && on["cuda:0"]["setup_seconds"] > 0));

    for (const fs::path &entry : fs::directory_iterator(shared("cache"))) fs::resize_file(entry, 50);
    CHECK(nbody(Runtime(), middling).device == "cpu:0");
  }

  TEST_CASE("explain predicts where a call of that size goes, and naming a device overrides the prediction") {
    if (const Scratch scratch; relaunched_to_choose(scratch, {{"FAKE_CUDA", ""}})) return;
    const auto chosen = [](int size, const char *devices) {
      return nlohmann::json::parse(
          berth({"explain", "nbody", "--json", "--size", std::to_string(size), "--devices", devices}).out)["chosen"];
    };
    CHECK((chosen(100, " ") == "cpu:0" && chosen(huge, " ") == "cuda:0"));
    CHECK((chosen(100, "cuda,cpu") == "cuda:0" && chosen(huge, "cpu,cuda") == "cpu:0"));
    CHECK(has(berth({"explain", "nbody", "--size", std::to_string(huge)}).out, "sampled"));
    CHECK(!has(trace(), "cuLaunchKernel"));
    CHECK(nbody(Runtime("cuda,cpu"), 8).device == "cuda:0");
    CHECK(nbody(Runtime("-cpu"), 8).device == "cuda:0");
  }

  TEST_CASE("the choice leaves a GPU that has become slow, and comes back to one that a cached time wrongs") {
    if (const Scratch scratch; relaunched_to_choose(scratch, {{"FAKE_CUDA", "slow=" + scratch / "slow"}})) return;
    const int n = bodies_for(3);
    {
      const Runtime runtime;
      nbody(runtime, huge);
      CHECK(count_on("cuda:0", 20, [&] { return nbody(runtime, n); }) >= 15);
      arm("slow");
      CHECK(calls_before("cpu:0", [&] { return nbody(runtime, n); }) <= 3);
      CHECK(count_on("cpu:0", 30, [&] { return nbody(runtime, n); }) >= 26);
    }
    fs::remove(shared("slow"));
    const Runtime runtime;
    nbody(runtime, huge);
    CHECK(calls_before("cuda:0", [&] { return nbody(runtime, n); }) <= 512);
    CHECK(count_on("cuda:0", 20, [&] { return nbody(runtime, n); }) >= 18);
  }

  TEST_CASE("a loop on buffers repays their upload, unless the program rewrites them between calls") {
    if (const Scratch scratch; relaunched_to_choose(scratch, {{"FAKE_CUDA", ""}})) return;
    const Runtime runtime;
    const int n = bodies_for(1.5);
    nbody(runtime, huge);
    // Only a little of it is used, so the upload takes as long as many calls.
    const Buffer body(runtime, 60 << 20), accel(runtime, 3 * n);
    const auto call = [&] { return runtime.run("nbody", {berth_i32(n), berth_f32(1), body, accel}); };
    // A call that is held up on a busy machine rightly has the GPU tried.
    CHECK(count_on("cpu:0", 100, [&] {
            void *data = nullptr;
            berth_map_buffer(body.handle, BERTH_INOUT, &data);
            return call();
          }) >= 95);
    const int waited = calls_before("cuda:0", call);
    CHECK((waited >= 2 && waited < most_calls));
    CHECK(count_on("cuda:0", 10, call) >= 8);
  }

  TEST_CASE("a GPU that keeps failing is tried less and less, and every call is still done") {
    if (const Scratch scratch; relaunched_to_choose(scratch, {{"FAKE_CUDA", "cuLaunchKernel=2?" + scratch / "full"}}))
      return;
    const Runtime runtime;
    nbody(runtime, huge);
    const int n = bodies_for(4);
    arm("full");
    CHECK(count_on("cpu:0", 100, [&] { return nbody(runtime, n); }) == 100);
    CHECK((berth_fallback_count(runtime.handle) >= 2 && berth_fallback_count(runtime.handle) <= 8));
    fs::remove(shared("full"));
    CHECK(calls_before("cuda:0", [&] { return nbody(runtime, n); }) < 200);
  }

  TEST_CASE("a large call goes to another vendor's GPU when CUDA has none, and the sample changes no array") {
    if (const Scratch scratch; relaunched_to_choose(scratch, {{"FAKE_VULKAN", "gpu=4098"}})) return;
    const Runtime runtime;
    const std::vector<float> body = numbers(4 * huge, 1), x = numbers(huge, 2);
    std::vector<float> accel(3 * huge, 5), y(huge, 5);
    const std::vector<berth_arg> args{berth_i32(huge), berth_f32(1), array(body), array(accel)};
    OK(berth_calibrate(runtime.kernel("nbody"), args.data(), args.size()));
    OK(berth_calibrate(runtime.kernel("saxpy"), saxpy_args(huge, 1, array(x), array(y)).data(), 4));
    CHECK((std::ranges::count(accel, 5) == 3 * huge && std::ranges::count(y, 5) == huge));
    CHECK(runtime.explain("nbody", args)["chosen"].reason == "vulkan:0");
  }
}
