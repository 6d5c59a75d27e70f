// Many threads in one runtime. These also run under ThreadSanitizer, which sees the races that spoil no result.
#include "support/buffers.h"

#include <deque>
#include <latch>
#include <thread>

using namespace test;

namespace {

constexpr int64_t items = 10000;

// Adds a new buffer to another, each of some kind, in some way, on some device.
void use_new_objects(const Runtime &runtime, std::minstd_rand &random) {
  const char *const device = std::array{"cuda:0", "cuda:1", "cpu:0"}[random() % 3];
  const berth_placement placement{sizeof placement, 0, device, nullptr, 0};
  std::vector<float> values = numbers(items, random());
  const Buffer x(runtime, values), y(runtime, items);
  std::vector<berth_arg> args = saxpy_args(items, 2, x, y);
  void *memory = nullptr;
  switch (random() % 7) {
  case 0: {
    const Queue queue(runtime, device);
    queue.add("saxpy", args);
    OK(berth_wait(queue.mark().get(), UINT64_MAX));
    break;
  }
  case 1: {
    const Queue queue(runtime, device);
    const Sequence sequence(runtime);
    sequence.add("saxpy", saxpy_args(items, 0.5, x, y));
    for (int i = 0; i < 4; ++i) OK(berth_replay(queue.handle, sequence.handle));
    break;
  }
  case 2:
    OK(berth_allocate_pinned(runtime.handle, items * sizeof(float), &memory));
    std::ranges::copy(values, static_cast<float *>(memory));
    args[2] = berth_array(memory, items, BERTH_F32);
    CHECK(runtime.run("saxpy", args, &placement).error == "");
    OK(berth_free_pinned(runtime.handle, memory));
    break;
  case 3: {
    berth_buffer *wrapped = nullptr;
    OK(berth_wrap_buffer(runtime.handle, nullptr, values.data(), BERTH_F32, items, &wrapped));
    args[2] = berth_buffer_arg(wrapped);
    CHECK(runtime.run("saxpy", args).error == "");
    berth_free_buffer(wrapped);
    break;
  }
  case 4:
    OK(berth_share_buffer(y.handle, device, &memory));
    CHECK(runtime.run("saxpy", args).device == device);
    break;
  case 5:
    OK(berth_move_buffer(x.handle, device));
    CHECK(runtime.explain("saxpy", args)[device].verdict == "fits");
    CHECK(runtime.run("saxpy", args).error == "");
    break;
  default:
    CHECK(runtime.run("saxpy", args, &placement).error == "");
    OK(berth_map_buffer(y.handle, BERTH_INOUT, &memory));
    CHECK(static_cast<float *>(memory)[items - 1] == 2 * values.back());
  }
  CHECK((y.read() == plus(std::vector<float>(items), 2, values)));
}

} // namespace

TEST_SUITE("threads" * doctest::skip(!has_all_fakes())) {
  TEST_CASE("threads that load one pack at the same moment all succeed") {
    const std::string pack = built("tests/kernels/natives.so");
    for (int round = 0; round < 100; ++round) {
      const Runtime runtime("cpu");
      std::latch ready(4);
      std::array<std::jthread, 4> threads;
      for (std::jthread &thread : threads)
        thread = std::jthread([&] {
          ready.arrive_and_wait();
          CHECK(berth_load_plugin(runtime.handle, pack.c_str()) == BERTH_OK);
        });
    }
  }

  TEST_CASE("eight threads make mixed calls on two runtimes while a device fails and returns") {
    if (relaunched(with_fakes({{"FAKE_CUDA", "gpus=90,86 cuLaunchKernel#40=999 cuMemAlloc#9=2"}}))) return;
    const Runtime first, second("cuda:1,cpu");
    const std::string cubin = read_file(built("tests/kernels/saxpy-sm_90.cubin"));
    berth_placement on_cpu = BERTH_PLACEMENT_INIT;
    on_cpu.device = "cpu:0";
    const std::vector<uint8_t> bytes(500000, 9);
    std::vector<std::jthread> threads(8);
    for (unsigned seed = 0; std::jthread &thread : threads) {
      thread = std::jthread([&, random = std::minstd_rand(++seed)]() mutable {
        for (int i = 0; i < 60; ++i) {
          const Runtime &runtime = random() % 2 == 0 ? first : second;
          std::vector<uint32_t> bins(256);
          switch (random() % 16) {
          case 0: CHECK(runtime.explain("conv3x3")["cpu:0"].verdict == "fits"); break;
          case 1: CHECK(runtime.device("cuda:1") != nullptr); break;
          case 2: CHECK(runtime.add_image("saxpy", "cubin", cubin) == ""); break;
          case 3: runtime.load_pack("natives"); break;
          case 4:
            if (i % 8 == 0) CHECK(berth_rescan(runtime.handle) == BERTH_OK);
            break;
          case 5: CHECK(has(runtime.run("sum", {}).error, "sum: takes 3")); break;
          case 6:
            CHECK(runtime.run("histogram", {berth_i64(500000), array(bytes), array(bins)}, &on_cpu).status == BERTH_OK);
            CHECK(bins[9] == 500000);
            break;
          case 7: CHECK(runtime.saxpy(300007, &on_cpu).status == BERTH_OK); break;
          default: CHECK(runtime.saxpy(1 + static_cast<int64_t>(random() % 200000)).status == BERTH_OK);
          }
        }
      });
    }
  }

  TEST_CASE("threads with queues of their own, and one that they share, read one buffer under memory pressure") {
    if (relaunched(with_fakes({{"FAKE_CUDA", "gpus=90,90 memory=200000"}, {"BERTH_DEVICES", ""}}))) return;
    const Runtime runtime;
    const Buffer x(runtime, numbers(items, 1));
    const Queue for_all(runtime, nullptr);
    std::vector<std::jthread> threads(4);
    for (unsigned seed = 0; std::jthread &thread : threads) {
      ++seed;
      thread =
          std::jthread([&, random = std::minstd_rand(seed), device = seed % 2 == 0 ? "cuda:0" : "cuda:1"]() mutable {
            const Queue own(runtime, device);
            std::deque<Buffer<>> results;
            std::array<float, 6> sums{};
            for (size_t i = 0; i < sums.size(); ++i) results.emplace_back(runtime, items);
            for (int i = 0; i < 150; ++i) {
              const size_t y = random() % sums.size();
              const std::vector<berth_arg> args = saxpy_args(items, 1, x, results[y]);
              ++sums[y];
              switch (random() % 8) {
              case 0: CHECK(runtime.run("saxpy", args).status == BERTH_OK); break;
              case 1: for_all.add("saxpy", args); break;
              case 2: berth_trim(runtime.handle); [[fallthrough]];
              case 3: CHECK(berth_enqueue_after(own.handle, for_all.mark().get()) == BERTH_OK); [[fallthrough]];
              default: own.add("saxpy", args);
              }
            }
            OK(berth_finish(own.handle));
            for (size_t y = 0; y < sums.size(); ++y)
              CHECK((results[y].read() == plus(std::vector<float>(items), sums[y], numbers(items, 1))));
          });
    }
  }

  TEST_CASE("threads make and free every kind of object while another trims") {
    if (relaunched(with_fakes({{"FAKE_CUDA", "gpus=90,90"}, {"BERTH_DEVICES", ""}}))) return;
    const Runtime runtime;
    const std::jthread trimmer([&](const std::stop_token &stop) {
      while (!stop.stop_requested()) berth_trim(runtime.handle);
    });
    std::array<std::jthread, 3> threads;
    for (unsigned seed = 0; std::jthread &thread : threads)
      thread = std::jthread([&, random = std::minstd_rand(++seed)]() mutable {
        for (int i = 0; i < 100; ++i) {
          for (int unused = 0; unused < 50; ++unused) Buffer(runtime, items);
          use_new_objects(runtime, random);
        }
      });
  }
}
