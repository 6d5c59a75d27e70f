// What buffers ask of a driver, and what becomes of them when it fails.
#include "support/buffers.h"
#include "support/trace.h"

#include <deque>

using namespace test;

namespace {

constexpr int64_t n = 100000;
const berth_placement on_cuda{sizeof on_cuda, 0, "cuda:0", nullptr, 0}, on_cpu{sizeof on_cpu, 0, "cpu:0", nullptr, 0};

} // namespace

TEST_SUITE("api") {
  TEST_CASE("a buffer that does not suit its call is refused by name, before anything runs") {
    const Runtime runtime("cpu"), other("cpu");
    const Buffer good(runtime, 8), few(runtime, 7), foreign(other, 8);
    const Buffer<int32_t> whole(runtime, 8);
    const Queue queue(runtime, nullptr);
    const Sequence sequence(runtime);
    const std::pair<std::vector<berth_arg>, const char *> cases[] = {
        {saxpy_args(8, 1, few, good), "the buffer x has 7 elements, but needs 8"},
        {saxpy_args(8, 1, good, whole), "(y) must be an array of f32, but is a buffer of i32"},
        {saxpy_args(8, 1, good, berth_buffer_arg(nullptr)), "but is a null buffer"},
        {saxpy_args(8, 1, good, good), "x and y are the same buffer, and y is written"},
        {saxpy_args(8, 1, foreign, good), "the buffer x belongs to another runtime"},
        {{good, berth_f32(1), good, good}, "(n) must be a scalar i64, but is a buffer of f32"}};
    for (const auto &entry : cases) {
      const std::vector<berth_arg> &args = entry.first;
      CHECK(has(runtime.run("saxpy", args).error, entry.second));
      CHECK((berth_enqueue(queue.handle, runtime.kernel("saxpy"), args.data(), 4) == BERTH_ERROR_ARGUMENT &&
             last_error_has(entry.second)));
      CHECK((berth_record(sequence.handle, runtime.kernel("saxpy"), args.data(), 4) == BERTH_ERROR_ARGUMENT &&
             last_error_has(entry.second)));
    }
    sequence.add("saxpy", saxpy_args(7, 1, few, good));
    CHECK((berth_set_scalar(sequence.handle, 0, 0, berth_i64(8)) != BERTH_OK && last_error_has("has 7 elements")));
    CHECK((berth_set_scalar(sequence.handle, 0, 2, berth_i64(1)) != BERTH_OK && last_error_has("is not a scalar")));
    CHECK((berth_set_scalar(sequence.handle, 1, 0, berth_i64(1)) != BERTH_OK && last_error_has("no call 1")));
    float value = 0;
    for (const auto &[first, count] : {std::pair<int64_t, int64_t>(-1, 1), {8, 1}, {1, INT64_MAX}, {0, -1}})
      CHECK(berth_read_buffer(good.handle, first, count, &value) == BERTH_ERROR_ARGUMENT);
    berth_buffer *made = nullptr;
    CHECK(berth_create_buffer(runtime.handle, 5, 1, &made) == BERTH_ERROR_ARGUMENT);
    CHECK(berth_create_buffer(runtime.handle, BERTH_F64, INT64_MAX, &made) == BERTH_ERROR_ARGUMENT);
    void *pinned = nullptr;
    CHECK(berth_allocate_pinned(runtime.handle, SIZE_MAX, &pinned) == BERTH_ERROR_OUT_OF_MEMORY);
    OK(berth_finish(queue.handle));
  }

  TEST_CASE("closing a runtime finishes its queues, and frees what the program did not") {
    const std::vector<float> x = numbers(n, 1);
    std::vector<float> y(n);
    {
      const Runtime runtime("cpu");
      berth_work_queue *queue = nullptr;
      berth_buffer *buffer = nullptr;
      berth_work_event *event = nullptr;
      OK(berth_create_queue(runtime.handle, nullptr, &queue));
      OK(berth_create_buffer(runtime.handle, BERTH_F32, n, &buffer));
      OK(berth_enqueue_write(queue, buffer, 0, n, x.data()));
      for (int i = 0; i < 50; ++i)
        OK(berth_enqueue(queue, runtime.kernel("saxpy"), saxpy_args(n, 1, berth_buffer_arg(buffer), array(y)).data(),
                         4));
      OK(berth_mark(queue, &event));
    }
    CHECK((y == plus(std::vector<float>(n), 50, x)));
  }
}

TEST_SUITE("memory" * doctest::skip(!has_all_fakes())) {
  TEST_CASE("a buffer moves only when a call needs it elsewhere, across backends too, and its memory is used again") {
    if (const Scratch scratch; relaunched_with_fakes(scratch, {{"FAKE_CUDA", ""}, {"FAKE_VULKAN", "gpu=1"}})) return;
    const Runtime runtime;
    const berth_placement on_vulkan{sizeof on_vulkan, 0, "vulkan:0", nullptr, 0};
    for (int turn = 0; turn < 2; ++turn) {
      const Buffer x(runtime, numbers(n, 1)), y(runtime, n);
      const auto step = [&](const berth_placement &where) {
        return traced([&] { OK(runtime.run("saxpy", saxpy_args(n, 1, x, y), &where).status); });
      };
      const std::string first = step(on_cuda);
      CHECK(count(first, "copied 400000 bytes") == 2);
      CHECK(has(first, "cuMemAlloc") == (turn == 0));
      CHECK(!has(step(on_cuda), "copied"));
      CHECK((y.is_on("cuda:0") && !y.is_on(nullptr) && x.is_on(nullptr)));
      CHECK(count(step(on_vulkan), "copied 400000 bytes") == 1);
      CHECK(count(step(on_cuda), "copied 400000 bytes") == 1);
      CHECK(count(step(on_cpu), "copied 400000 bytes") == 1);
      CHECK((y.read() == plus(std::vector<float>(n), 5, numbers(n, 1))));
    }
    CHECK(count(traced([&] { berth_trim(runtime.handle); }), "cuMemFree\n") >= 2);
  }

  TEST_CASE("a small or streamed call copies nothing, and pinned memory is not staged") {
    if (const Scratch scratch; relaunched_with_fakes(scratch, {{"FAKE_CUDA", ""}})) return;
    const Runtime runtime;
    runtime.saxpy();
    for (const int64_t items : {7, 5000003}) CHECK(!has(traced([&] { runtime.saxpy(items); }), "copied"));
    constexpr int side = 2000;
    void *memory = nullptr;
    OK(berth_allocate_pinned(runtime.handle, 2 * side * side * sizeof(float), &memory));
    float *const src = static_cast<float *>(memory), *const dst = src + side * side;
    std::fill_n(src, side * side, 1);
    const std::vector<float> taps(9, 1);
    const std::string calls = traced([&] {
      OK(runtime
             .run("conv3x3", {berth_i32(side), berth_i32(side), berth_array(src, side * side, BERTH_F32), array(taps),
                              berth_array(dst, side * side, BERTH_F32)})
             .status);
    });
    CHECK(count(calls, "copied 16000000 bytes") == 2);
    CHECK(std::count(dst, dst + side * side, 9) == side * side);
  }

  TEST_CASE("a device that shares the host's memory gets no copy of a buffer or an input") {
    if (const Scratch scratch; relaunched_with_fakes(scratch, {{"FAKE_CUDA", "integrated=1"}})) return;
    const Runtime runtime;
    runtime.saxpy();
    const std::vector<float> x = numbers(n, 1);
    const Buffer y(runtime, n);
    const std::string calls = traced([&] {
      CHECK(runtime.run("saxpy", saxpy_args(n, 2, array(x), y)).device == "cuda:0");
      CHECK((y.read() == plus(std::vector<float>(n), 2, x)));
    });
    CHECK((count(calls, "cuMemHostRegister") == 2 && !has(calls, "copied") && !has(calls, "cuMemAlloc")));
  }

  TEST_CASE("a call of up to 8 MiB that fails at any step leaves its arrays as they were") {
    for (const char *maps : {"maps=1", "maps=0"})
      for (const char *fault : {" cuLaunchKernel#3=999", " cuEventSynchronize#4=999"})
        CHECK(has(
            first_program(with_fakes({{"FAKE_CUDA", maps + std::string(fault)}, {"BERTH_DEVICES", "cuda"}}), 1 << 20),
            "no device could run the call"));
  }

  TEST_CASE("buffers that together outgrow the device take turns on it, and lose nothing") {
    if (relaunched(with_fakes({{"FAKE_CUDA", "memory=1500000"}}))) return;
    const Runtime runtime("cuda");
    const Queue queue(runtime, "cuda:0");
    const Buffer x(runtime, numbers(n, 1));
    std::deque<Buffer<>> all;
    for (int i = 0; i < 9; ++i) all.emplace_back(runtime, numbers(n, i + 2));
    for (int turn = 0; turn < 4; ++turn) {
      for (const Buffer<> &y : all) {
        if (turn % 2 == 0) OK(runtime.run("saxpy", saxpy_args(n, 1, x, y)).status);
        else
          for (int again = 0; again < 2; ++again) queue.add("saxpy", saxpy_args(n, 1, x, y));
      }
      OK(berth_finish(queue.handle));
    }
    CHECK((all.back().is_on("cuda:0") && !all.front().is_on("cuda:0")));
    for (int i = 0; i < 9; ++i) CHECK((all[i].read() == plus(numbers(n, i + 2), 6, numbers(n, 1))));
    const Buffer huge(runtime, 10 * n);
    CHECK(has(runtime.run("saxpy", saxpy_args(n, 1, x, huge)).error, "and the memory is 1500000"));
  }

  TEST_CASE("what only a lost device had is an error on its next use, until it is written again") {
    if (const Scratch scratch;
        relaunched_with_fakes(scratch, {{"FAKE_CUDA", "cuEventSynchronize=999!" + scratch / "fail"}}))
      return;
    const Runtime runtime;
    const Buffer x(runtime, numbers(n, 1)), only_there(runtime, n), also_here(runtime, n);
    for (const Buffer<> *y : {&only_there, &also_here}) OK(runtime.run("saxpy", saxpy_args(n, 1, x, *y)).status);
    OK(berth_move_buffer(also_here.handle, nullptr));
    arm("fail");
    CHECK(runtime.run("saxpy", saxpy_args(n, 1, x, also_here)).device == "cpu:0");
    CHECK((also_here.read() == plus(std::vector<float>(n), 2, numbers(n, 1))));
    for (const berth_placement *where : {&on_cpu, &on_cuda}) {
      const Call call = runtime.run("saxpy", saxpy_args(n, 1, only_there, also_here), where);
      CHECK(call.status == BERTH_ERROR_DATA_LOST);
      CHECK_MESSAGE(
          has(call.error, "saxpy: x: the buffer's content is lost: only cuda:0 had it, and the driver failed"),
          call.error);
    }
    const float one = 1;
    CHECK((only_there.is_lost() && berth_write_buffer(only_there.handle, 0, 1, &one) == BERTH_ERROR_DATA_LOST));
    only_there.write(numbers(n, 3));
    CHECK(runtime.run("saxpy", saxpy_args(n, 1, x, only_there)).device == "cuda:0");
    CHECK((only_there.read() == plus(numbers(n, 3), 1, numbers(n, 1))));
    CHECK(
        holds_in_child([&] { return only_there.is_lost() && last_error_has("forked") && x.read() == numbers(n, 1); }));
  }

  TEST_CASE("a buffer beyond a binding's range is cut to fit") {
    if (relaunched(with_fakes({{"FAKE_VULKAN", "gpu=1 range=70000"}}))) return;
    const Runtime runtime("vulkan");
    const Queue queue(runtime, "vulkan:0");
    const Buffer x(runtime, numbers(n, 1)), y(runtime, n);
    for (int i = 0; i < 3; ++i) queue.add("saxpy", saxpy_args(n, 1, x, y));
    OK(berth_finish(queue.handle));
    CHECK((y.read() == plus(std::vector<float>(n), 3, numbers(n, 1))));
  }
}
