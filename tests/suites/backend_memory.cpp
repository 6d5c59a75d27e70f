// Buffers, pinned memory, queues and sequences, on each device.
#include "suites/backend.h"
#include "support/buffers.h"

#include <deque>
#include <utility>

using namespace test;

BACKEND_SUITE {
  TEST_CASE("a buffer starts as zeros, stays on the device between calls, and mixes with host arrays") {
    const Backend &on = Backend::get();
    for (const int64_t n : {1, 5003, 2500001}) {
      const std::vector<float> x = numbers(n, 1);
      const Buffer kept(on.runtime, x), y(on.runtime, n + 3);
      on.run("saxpy", saxpy_args(n, 2, kept, y));
      on.run("saxpy", saxpy_args(n, 3, array(x), y));
      CHECK((kept.is_on(on.id.c_str()) && y.is_on(on.id.c_str())));
      CHECK((y.read() == plus(std::vector<float>(n + 3), 5, x, n)));
      std::vector<float> z = numbers(n, 2);
      on.run("saxpy", saxpy_args(n, 1, y, array(z)));
      CHECK((z == plus(numbers(n, 2), 5, x)));
    }
  }

  TEST_CASE("an out buffer keeps what lies beyond its extent, and a recycled one shows nothing of its past") {
    const Backend &on = Backend::get();
    const std::vector<float> x = numbers(3000, 1), one{1};
    for (int turn = 0; turn < 2; ++turn) {
      const Buffer fresh(on.runtime, 3000), used(on.runtime, numbers(3000, 2));
      for (const Buffer<> *y : {&fresh, &used})
        on.run("conv1d", {berth_i64(1001), berth_i32(1), array(x), array(one), *y});
      std::vector<float> zeros(3000), old = numbers(3000, 2);
      for (std::vector<float> *wanted : {&zeros, &old}) std::copy_n(x.begin(), 1001, wanted->begin());
      CHECK((fresh.read() == zeros && used.read() == old));
    }
  }

  TEST_CASE("pinned memory works like any other, at any offset") {
    const Backend &on = Backend::get();
    constexpr int64_t n = 1200007;
    void *memory = nullptr;
    OK(berth_allocate_pinned(on.runtime.handle, (3 * n + 5000) * sizeof(float), &memory));
    const std::vector<float> x = numbers(n, 1), two{2};
    for (const int64_t offset : {0, 1024, 3}) {
      float *const in = static_cast<float *>(memory) + offset, *const out = in + n, *const updated = out + n;
      std::ranges::copy(x, in);
      std::ranges::copy(x, updated);
      const auto arg = [&](float *data) { return berth_array(data, n, BERTH_F32); };
      on.run("conv1d", {berth_i64(n), berth_i32(1), arg(in), array(two), arg(out)});
      on.run("saxpy", saxpy_args(n, 1, arg(out), arg(updated)));
      CHECK((std::vector(updated, updated + n) == plus(x, 2, x)));
      const Buffer buffer(on.runtime, n);
      OK(berth_move_buffer(buffer.handle, on.id.c_str()));
      OK(berth_write_buffer(buffer.handle, 0, n, in));
      OK(berth_read_buffer(buffer.handle, 0, n, out));
      CHECK((std::vector(out, out + n) == x));
    }
    OK(berth_free_pinned(on.runtime.handle, memory));
    CHECK(berth_free_pinned(on.runtime.handle, memory) == BERTH_ERROR_ARGUMENT);
  }

  TEST_CASE("a queue runs in order, with transfers, host arrays and events among its launches") {
    const Backend &on = Backend::get();
    const Queue queue(on.runtime, on.id.c_str());
    const std::vector<float> x = numbers(777, 1);
    const Buffer in(on.runtime, 777), y(on.runtime, 777);
    std::vector<float> halfway(777), host(777);
    OK(berth_enqueue_write(queue.handle, in.handle, 0, 777, x.data()));
    for (int i = 0; i < 700; ++i) queue.add("saxpy", saxpy_args(777, 1, in, y));
    OK(berth_enqueue_read(queue.handle, y.handle, 0, 777, halfway.data()));
    const auto event = queue.mark();
    for (int i = 0; i < 300; ++i) queue.add("saxpy", saxpy_args(777, 1, in, y));
    queue.add("saxpy", saxpy_args(777, 1, y, array(host)));
    while (berth_wait(event.get(), 0) == BERTH_ERROR_TIMEOUT) continue;
    CHECK((halfway == plus(std::vector<float>(777), 700, x)));
    OK(berth_finish(queue.handle));
    CHECK((host == plus(std::vector<float>(777), 1000, x)));
  }

  TEST_CASE("a failed assertion is reported at the wait, once, and its results are not passed off as good") {
    const Backend &on = Backend::get();
    const Queue queue(on.runtime, on.id.c_str());
    const Buffer<int32_t> index(on.runtime, std::vector<int32_t>{2, 0, 1});
    const Buffer table(on.runtime, std::vector<float>{5, 6, 7}), y(on.runtime, 3), earlier(on.runtime, 3);
    const auto args = [&](int64_t m) { return std::vector<berth_arg>{berth_i64(3), berth_i64(m), index, table, y}; };
    const Sequence sequence(on.runtime);
    sequence.add("gather", args(2));
    for (int turn = 0; turn < 4; ++turn) {
      queue.add("gather", args(3));
      queue.add("gather", {berth_i64(3), berth_i64(3), index, table, earlier});
      const auto before = queue.mark();
      if (turn % 2 == 0) queue.add("gather", args(2));
      else OK(berth_replay(queue.handle, sequence.handle));
      const auto after = queue.mark();
      CHECK(berth_wait(after.get(), UINT64_MAX) == BERTH_ERROR_ASSERTION);
      CHECK(berth_wait(before.get(), UINT64_MAX) == BERTH_OK);
      CHECK(berth_finish(queue.handle) == BERTH_ERROR_ASSERTION);
      CHECK(last_error_has("gather: "));
      CHECK(last_error_has("index[item] is within the table"));
      CHECK((y.is_lost() && last_error_has("index[item] is within the table") && earlier.read()[0] == 7));
      CHECK((on.call("gather", args(2)).status == BERTH_ERROR_ASSERTION && y.is_lost()));
      queue.add("gather", args(3));
      OK(berth_finish(queue.handle));
      CHECK((y.read() == std::vector<float>{7, 5, 6}));
    }
  }

  TEST_CASE("each replay has the scalars of its own moment, and a sequence keeps its buffers alive") {
    const Backend &on = Backend::get();
    const Queue queue(on.runtime, on.id.c_str());
    const std::vector<float> x = numbers(5003, 1);
    const Buffer y(on.runtime, 5003);
    const Sequence sequence(on.runtime);
    {
      const Buffer in(on.runtime, x);
      for (int i = 0; i < 10; ++i) sequence.add("saxpy", saxpy_args(5003, 1, in, y));
    }
    std::vector<float> wanted(5003);
    for (int turn = 0; turn < 12; ++turn) {
      const int64_t n = turn < 6 ? 5003 : turn == 7 ? 0 : 100 * turn;
      OK(berth_set_scalar(sequence.handle, 3, 1, berth_f32(static_cast<float>(turn))));
      if (turn >= 6) OK(berth_set_scalar(sequence.handle, 3, 0, berth_i64(n)));
      OK(berth_replay(queue.handle, sequence.handle));
      wanted = plus(plus(wanted, 9, x), static_cast<float>(turn), x, n);
      if (turn % 5 == 0) CHECK((y.read() == wanted));
    }
    CHECK((y.read() == wanted));
    OK(berth_finish(queue.handle));
  }

  TEST_CASE("short waits, whether or not they time out, leave the work running") {
    const Backend &on = Backend::get();
    const Queue queue(on.runtime, on.id.c_str());
    const Buffer body(on.runtime, numbers(4 * 1500, 1)), accel(on.runtime, 3 * 1500);
    const std::vector<berth_arg> args{berth_i32(1500), berth_f32(1), body, accel};
    on.run("nbody", args);
    const std::vector<float> wanted = accel.read();
    accel.write(std::vector<float>(3 * 1500));
    for (int i = 0; i < 5; ++i) queue.add("nbody", args);
    const auto event = queue.mark();
    berth_status status = BERTH_ERROR_TIMEOUT;
    while (status == BERTH_ERROR_TIMEOUT) status = berth_wait(event.get(), 1000);
    CHECK((status == BERTH_OK && accel.read() == wanted));
  }

  TEST_CASE("any seeded mix of calls, queues, replays and transfers across two devices gives what plain loops give") {
    const Backend &on = Backend::get();
    std::minstd_rand random(11);
    for (const int64_t n : {5, 40003}) {
      const std::array devices{on.id.c_str(), on.id.c_str(), "cpu:0"};
      std::deque<Queue> queues;
      for (const char *device : devices) queues.emplace_back(on.runtime, device);
      std::deque<Buffer<>> buffers;
      std::vector<std::vector<float>> model(4, std::vector<float>(n));
      for (int i = 0; i < 4; ++i) buffers.emplace_back(on.runtime, n);
      const Sequence sequence(on.runtime);
      for (const int i : {0, 1}) sequence.add("saxpy", saxpy_args(n, -1, buffers[i], buffers[i + 1]));
      for (int step = 0; step < 400; ++step) {
        const size_t x = random() % 4, y = (x + 1 + random() % 3) % 4, where = random() % 3;
        const int64_t count = random() % 2 == 0 ? n : 1 + static_cast<int64_t>(random() % n);
        const float a = random() % 2 == 0 ? 0.5F : -0.5F;
        const berth_placement placement{sizeof placement, 0, devices[where], nullptr, 0};
        void *mapped = nullptr;
        switch (const unsigned action = random() % 12; action) {
        case 0: REQUIRE((buffers[x].read() == model[x])); break;
        case 1:
          buffers[x].write(numbers(count, step), n - count);
          std::ranges::copy(numbers(count, step), model[x].end() - count);
          break;
        case 2: OK(berth_move_buffer(buffers[x].handle, devices[where])); break;
        case 3: OK(berth_trim(on.runtime.handle)); break;
        case 4:
          OK(berth_map_buffer(buffers[x].handle, BERTH_INOUT, &mapped));
          REQUIRE(std::exchange(static_cast<float *>(mapped)[count - 1], 7.0F) ==
                  std::exchange(model[x][count - 1], 7.0F));
          break;
        case 5:
        case 6:
          OK(berth_replay(queues[where].handle, sequence.handle));
          for (const int i : {0, 1}) model[i + 1] = plus(model[i + 1], -1, model[i]);
          break;
        default:
          if (action == 7) OK(on.runtime.run("saxpy", saxpy_args(count, a, buffers[x], buffers[y]), &placement).status);
          else queues[where].add("saxpy", saxpy_args(count, a, buffers[x], buffers[y]));
          model[y] = plus(model[y], a, model[x], count);
        }
      }
      for (const Queue &queue : queues) OK(berth_finish(queue.handle));
      for (size_t i = 0; i < 4; ++i) CHECK((buffers[i].read() == model[i]));
    }
  }
}
