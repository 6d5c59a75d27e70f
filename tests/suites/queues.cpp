// What queues and sequences ask of a driver, and what becomes of them when it fails.
#include "support/buffers.h"
#include "support/trace.h"

#include <unistd.h>

#include <deque>
#include <set>

using namespace test;

namespace {
constexpr int64_t n = 100000;
}

TEST_SUITE("memory" * doctest::skip(!has_all_fakes())) {
  TEST_CASE("a launch that the driver refuses costs no buffer its content") {
    if (const Scratch scratch;
        relaunched_with_fakes(scratch, {{"FAKE_CUDA", "cuLaunchKernel=701?" + scratch / "fail"}}))
      return;
    const Runtime runtime;
    const Queue queue(runtime, nullptr);
    const Buffer x(runtime, numbers(n, 1)), y(runtime, n);
    for (int i = 0; i < 3; ++i) queue.add("saxpy", saxpy_args(n, 1, x, y));
    OK(berth_finish(queue.handle));
    arm("fail");
    queue.add("saxpy", saxpy_args(n, 1, x, y));
    OK(berth_finish(queue.handle));
    CHECK((y.read() == plus(std::vector<float>(n), 4, numbers(n, 1)) && y.is_on(nullptr)));
  }

  TEST_CASE("a fault at each driver call under a queue gives the right result or an error, never stale data") {
    const auto run_with = [](const std::string &script, const char *isolate) {
      const Result result =
          run({built("tests/queued")}, with_fakes({{"FAKE_CUDA", script}, {"BERTH_ISOLATE", isolate}}));
      CHECK_MESSAGE((result.status == 0 && result.err.empty()), script, ": ", result.out, result.err);
      return result.out;
    };
    for (const auto &[fault, isolate] : {std::pair("999", "0"), {"2", ""}, {"crash", "1"}}) {
      std::set<std::string> endings;
      for (int call = 30; call < 150; call += SANITIZED ? 7 : 1)
        endings.insert(run_with("#" + std::to_string(call) + "=" + fault, isolate));
      CHECK(endings.contains("right\n"));
      CHECK(endings.contains("lost\n"));
    }
  }

  TEST_CASE("a replay is one graph launch, a new scalar changes one node, and a queued launch is one driver call") {
    if (const Scratch scratch; relaunched_with_fakes(scratch, {{"FAKE_CUDA", ""}})) return;
    const Runtime runtime;
    const Queue queue(runtime, "cuda:0");
    const Buffer x(runtime, numbers(99, 1)), y(runtime, 99);
    const Sequence sequence(runtime);
    for (int i = 0; i < 100; ++i) sequence.add("saxpy", saxpy_args(99, 1, x, y));
    const auto replay = [&] {
      return traced([&] {
        OK(berth_replay(queue.handle, sequence.handle));
        OK(berth_finish(queue.handle));
      });
    };
    replay();
    CHECK(count(replay(), "cuGraphAddKernelNode") == 100);
    OK(berth_set_scalar(sequence.handle, 50, 1, berth_f32(2)));
    const std::string calls = replay();
    CHECK((count(calls, "cuGraph") == 2 && has(calls, "cuGraphExecKernelNodeSetParams") &&
           !has(calls, "cuLaunchKernel")));
    CHECK(count(traced([&] { queue.add("saxpy", saxpy_args(99, 1, x, y)); }), " cu") == 1);
    CHECK((y.read() == plus(std::vector<float>(99), 302, numbers(99, 1))));
  }

  TEST_CASE("a sequence over more buffers than the device holds is replayed, and another queue's launches give way") {
    if (relaunched(with_fakes({{"FAKE_CUDA", "memory=1500000"}}))) return;
    const Runtime runtime("cuda");
    const Queue queue(runtime, "cuda:0"), idle(runtime, "cuda:0");
    const Buffer x(runtime, numbers(n, 1));
    std::deque<Buffer<>> all;
    const Sequence sequence(runtime);
    for (int i = 0; i < 6; ++i) {
      all.emplace_back(runtime, n);
      for (int again = 0; again < 2; ++again) sequence.add("saxpy", saxpy_args(n, 1, x, all.back()));
    }
    const Buffer first(runtime, n), second(runtime, n);
    for (int turn = 0; turn < 2; ++turn) {
      for (const Buffer<> *y : {&first, &second}) idle.add("saxpy", saxpy_args(n, 1, x, *y));
      if (turn == 0) OK(berth_finish(idle.handle));
    }
    for (int turn = 0; turn < 3; ++turn) OK(berth_replay(queue.handle, sequence.handle));
    OK(berth_finish(queue.handle));
    for (const Buffer<> &y : all) CHECK((y.read() == plus(std::vector<float>(n), 6, numbers(n, 1))));
    CHECK((second.read() == plus(std::vector<float>(n), 2, numbers(n, 1))));
  }

  TEST_CASE("a repeated call is still checked, and takes its new scalars") {
    if (relaunched(with_fakes({{"FAKE_CUDA", ""}}))) return;
    const Runtime runtime("cuda");
    const Queue queue(runtime, "cuda:0");
    const Buffer x(runtime, numbers(99, 1)), y(runtime, 99);
    for (int a = 1; a <= 10; ++a) {
      queue.add("saxpy", saxpy_args(99, static_cast<float>(a), x, y));
      OK(berth_finish(queue.handle));
    }
    for (const std::vector<berth_arg> &args : {saxpy_args(100, 1, x, y), {berth_i64(99), berth_f64(1), x, y}})
      CHECK(berth_enqueue(queue.handle, runtime.kernel("saxpy"), args.data(), 4) == BERTH_ERROR_ARGUMENT);
    CHECK((y.read() == plus(std::vector<float>(99), 55, numbers(99, 1))));
  }

  TEST_CASE("a driver that wants a current context for a launch gets one") {
    CHECK(first_program(with_fakes({{"FAKE_CUDA", "old=1"}}), 5003, 2) == "ran on cuda:0\nran on cuda:0\n");
  }

  TEST_CASE("a forked child is refused its parent's queue, and can close its runtime") {
    if (relaunched(with_fakes({{"FAKE_CUDA", ""}, {"ASAN_OPTIONS", "detect_leaks=0"}}))) return;
    const Runtime runtime;
    const Queue queue(runtime, "cpu:0");
    const Buffer x(runtime, numbers(n, 1)), y(runtime, n);
    queue.add("saxpy", saxpy_args(n, 1, x, y));
    OK(berth_finish(queue.handle));
    usleep(200000); // So that the queue's thread is asleep, and holds none of a sanitizer's locks.
    CHECK(holds_in_child([&] {
      return berth_finish(queue.handle) == BERTH_ERROR_ARGUMENT && last_error_has("forked") &&
             y.read() == numbers(n, 1) && (berth_close(runtime.handle), true);
    }));
  }
}
