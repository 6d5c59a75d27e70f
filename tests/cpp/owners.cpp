#include "fixture.h"

#include <algorithm>
#include <functional>
#include <numeric>

using namespace test;
using namespace std::chrono_literals;

TEST_SUITE("cpp") {
  TEST_CASE("a buffer is copied from and to arrays, and mapped") {
    const berth::Runtime runtime = open();
    auto buffer = berth::Buffer<int32_t>::copy_of(runtime, std::array{1, 2, 3, 4}).value();
    buffer.write(std::array{8, 9}, 1).value();
    buffer.map(BERTH_INOUT).value()[3] += 10;
    CHECK(content(buffer) == std::vector{1, 8, 9, 14});
    int32_t last[2] = {};
    buffer.read(last, 2).value();
    CHECK((last[0] == 9 && last[1] == 14 && buffer.map().value().size() == 4));
    CHECK(fails(buffer.read(last, 3), BERTH_ERROR_ARGUMENT, "not within a buffer of 4"));
    CHECK((buffer.move_to() && buffer.is_on() && !buffer.is_on("nowhere:0")));
    CHECK(!berth::Buffer<double>::create(runtime, SIZE_MAX));
    CHECK(!berth::Pinned<double>::create(runtime, SIZE_MAX / 8 + 2));
    CHECK(!berth::Pinned<double>::create(runtime, SIZE_MAX / 8));
  }

  TEST_CASE("work is queued, ordered by events, recorded and replayed") {
    const berth::Runtime runtime = open();
    const auto add = typed_add_find(runtime).value();
    const Floats ones(3, 1);
    Floats result(3);
    auto x = berth::Buffer<float>::create(runtime, 3).value(), y = berth::Buffer<float>::create(runtime, 3).value();
    auto first = berth::Queue::create(runtime, "reference:0").value(), second = berth::Queue::create(runtime).value();
    auto sequence = berth::Sequence::create(runtime).value();
    sequence.record(add, 3, 10, std::as_const(x), y).value();
    first.write(x, ones).value();
    first.replay(sequence).value();
    CHECK(fails(sequence.set_scalar(0, 1, 0.1), BERTH_ERROR_ARGUMENT, "f32"));
    sequence.set_scalar(0, 1, 100.0F).value();
    first.replay(sequence).value();
    first.read(y, berth::Span(result.data(), 2), 1).value();
    second.after(first.mark().value()).value();
    second.enqueue(add, 3, 1, berth::Span(ones.data(), 3), result).value();
    second.flush().value();
    const berth::Event done = second.mark().value();
    done.wait_for(std::chrono::hours::max()).value();
    CHECK(result == Floats{111, 111, 1});
    CHECK((done.wait() && done.wait_for(-1s) && second.finish()));
  }

  TEST_CASE("owners may be destroyed in any order, with work under way") {
    std::array<int, 7> order{};
    std::iota(order.begin(), order.end(), 0);
    for (int turn = 0; turn < 5040; ++turn, std::next_permutation(order.begin(), order.end())) {
      if (turn % 53 != 0) continue;
      berth::Runtime runtime = open();
      auto add = typed_add_find(runtime).value();
      Floats result(20000);
      auto x = berth::Pinned<float>::create(runtime, result.size()).value();
      std::fill(x.begin(), x.end(), 1.0F);
      auto y = berth::Buffer<float>::create(runtime, result.size()).value();
      auto sequence = berth::Sequence::create(runtime).value();
      auto queue = berth::Queue::create(runtime).value();
      sequence.record(add, x.size(), 2, x, y).value();
      for (int i = 0; i < 4; ++i) queue.replay(sequence).value();
      queue.read(y, result).value();
      berth::Event event = queue.mark().value();
      const std::function<void()> destroy[] = {[&] { runtime = {}; }, [&] { add = {}; },   [&] { x = {}; },
                                               [&] { y = {}; },       [&] { queue = {}; }, [&] { event = {}; },
                                               [&] { sequence = {}; }};
      for (const int which : order) destroy[which]();
      CHECK(result == Floats(result.size(), 8));
    }
  }

  TEST_CASE("freeing pinned memory waits for queued work, and leaves its failure to the queue") {
    const berth::Runtime runtime = open();
    auto queue = berth::Queue::create(runtime).value();
    {
      auto zeros = berth::Pinned<int32_t>::create(runtime, 1 << 20).value();
      std::fill(zeros.begin(), zeros.end() - 1, 1);
      queue.enqueue(typed_fail_find(runtime).value(), zeros.size(), zeros).value();
    }
    CHECK(fails(queue.finish(), BERTH_ERROR_ASSERTION, "x has no zero"));
  }

  TEST_CASE("what was made from a runtime outlives every Runtime") {
    const berth::Explanation explanation = typed_add_find(open()).value().explain().value();
    CHECK(std::string((*explanation.begin())->image->origin) == "typed");
    size_t letters = 0;
    for (const berth_device *device : open().devices()) letters += std::string(device->id).size();
    CHECK(letters > 0);
  }

  // NOLINTBEGIN(bugprone-use-after-move,clang-analyzer-cplusplus.Move): that is what is tested.
  TEST_CASE("what has been moved from is empty, and using it is an error") {
    berth::Runtime runtime = open();
    auto add = typed_add_find(runtime).value();
    auto buffer = berth::Buffer<float>::copy_of(runtime, Floats{1, 2}).value();
    auto pinned = berth::Pinned<float>::create(runtime, 2).value();
    auto queue = berth::Queue::create(runtime).value();
    auto event = queue.mark().value();
    auto sequence = berth::Sequence::create(runtime).value();
    auto explanation = add.explain().value();
    auto [new_add, new_buffer, others] =
        std::tuple(std::move(add), std::move(buffer),
                   std::tuple(std::move(pinned), std::move(queue), std::move(event), std::move(sequence),
                              std::move(explanation), std::move(runtime)));
    CHECK(!(runtime || add || buffer || pinned || queue || event || sequence || explanation));
    CHECK(buffer.size() + pinned.size() + explanation.size() + runtime.devices().size() + add.images().size() == 0);
    Floats y(2);
    for (const berth::Result<> &result : std::initializer_list<berth::Result<>>{
             add(2, 1, new_buffer, y), add(SIZE_MAX, 1, y, y), new_add(2, 1, buffer, y), new_add(2, 1, pinned, y),
             buffer.read(y), buffer.map(), queue.enqueue(new_add, 2, 1, new_buffer, y), queue.mark(), event.wait(),
             sequence.record(new_add, 2, 1, new_buffer, y), berth::Queue::create(runtime), typed_add_find(runtime),
             berth::Pinned<float>::create(runtime, 1), berth::check(PACK_FILE, runtime)})
      CHECK(result.code() == BERTH_ERROR_ARGUMENT);

    berth::Buffer<float> &same = new_buffer;
    new_buffer = std::move(same);
    CHECK(content(new_buffer) == Floats{1, 2});
  }
  // NOLINTEND(bugprone-use-after-move,clang-analyzer-cplusplus.Move)

  TEST_CASE("handles pass to and from C") {
    berth_runtime *raw = nullptr;
    REQUIRE(berth_open(nullptr, &raw) == BERTH_OK);
    {
      const berth::Runtime borrowed = berth::Runtime::borrow(raw);
      berth_buffer *made = nullptr;
      REQUIRE(berth_create_buffer(borrowed.get(), BERTH_F32, 2, &made) == BERTH_OK);
      const auto buffer = berth::Buffer<float>::adopt(borrowed, made);
      CHECK(berth_write_buffer(buffer.get(), 0, 2, Floats{3, 4}.data()) == BERTH_OK);
      CHECK(content(buffer) == Floats{3, 4});
    }
    CHECK(berth::Kernel::find(berth::Runtime::adopt(raw), "saxpy"));
  }
}
