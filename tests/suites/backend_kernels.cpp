// The standard kernels, on each device.
#include "suites/backend.h"

#include <algorithm>
#include <numeric>
#include <thread>

using namespace test;

BACKEND_SUITE {
  TEST_CASE("saxpy is right at every size, also past a binding's range") {
    Backend &backend = Backend::get();
    for (const int64_t n : {1L, 16379L, (1L << 24) + 3, (1L << 26) + 3})
      CHECK(backend.runtime.saxpy(n, &backend.placement).device == backend.id);
  }

  TEST_CASE("conv3x3 is right at every size, or is rejected beforehand for the binding range") {
    Backend &backend = Backend::get();
    const std::vector<float> taps = numbers(9, 1);
    for (const auto &size : {std::pair(1, 1), {16379, 1}, {1, 16379}, {1549, 10831}, {7, 9586981}}) {
      const int width = size.first, height = size.second; // 2^24 + 3 and 2^26 + 3 are the last two.
      const std::vector<float> src = numbers(size_t{1} * width * height, 2);
      std::vector<float> dst(src.size(), -1000);
      const std::vector<berth_arg> args{berth_i32(width), berth_i32(height), array(src), array(taps), array(dst)};
      if (const Candidate verdict = backend.runtime.explain("conv3x3", args)[backend.id];
          verdict.verdict == "rejected") {
        CHECK(src.size() > 1 << 26);
        CHECK(has(verdict.reason, "binding range"));
        CHECK(has(backend.call("conv3x3", args).error, "binding range"));
        continue;
      }
      backend.run("conv3x3", args);
      size_t wrong = 0;
      for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width; ++x) {
          float total = 0;
          for (int t = 0; t < 9; ++t)
            total += taps[t] *
                     src[std::clamp(y + t / 3 - 1, 0, height - 1) * width + std::clamp(x + t % 3 - 1, 0, width - 1)];
          wrong += dst[y * width + x] != total;
        }
      }
      CHECK(wrong == 0);
    }
  }

  TEST_CASE("every image of every standard kernel agrees with the reference") { Backend::get().verify({}, 10); }

  TEST_CASE("a convolution over 16384 - 5 outputs touches nothing past its arrays") {
    Backend &backend = Backend::get();
    constexpr int64_t n = 16384 - 5, guard = 4096;
    std::vector<float> x(n + 4 + 2 * guard, NAN), taps(5 + 2 * guard, NAN), y(n + 2 * guard, 7);
    std::fill_n(&x[guard], n + 4, 1);
    std::fill_n(&taps[guard], 5, 2);
    berth_placement guarded = backend.placement;
    guarded.margin = guard * sizeof(float);
    const auto inside = [](std::vector<float> &all) {
      return berth_array(&all[guard], std::ssize(all) - 2 * guard, BERTH_F32);
    };
    CHECK(backend.runtime.run("conv1d", {berth_i64(n), berth_i32(5), inside(x), inside(taps), inside(y)}, &guarded)
              .status == BERTH_OK);
    CHECK(std::count(&y[guard], &y[guard + n], 10) == n);
    CHECK(std::ranges::count(y, 7) == 2 * guard);
  }

  TEST_CASE("a scatter is atomic, and sums add to what was there") {
    Backend &backend = Backend::get();
    constexpr int64_t n = 300007;
    const std::vector<int32_t> index = numbers<int32_t>(n, 1, 0, 99);
    const std::vector<float> value = numbers(n, 2);
    const std::vector<uint8_t> bytes = numbers<uint8_t>(n, 3, 0, 255);
    std::vector<float> wanted(100, 5), table, total{5};
    std::vector<uint32_t> counts(256, 5), bins = counts;
    for (int64_t i = 0; i < n; ++i) wanted[index[i]] += value[i], ++counts[bytes[i]];
    backend.with_each_image("scatter_add", [&] {
      table.assign(100, 5);
      backend.run("scatter_add", {berth_i64(n), berth_i64(100), array(index), array(value), array(table)});
      CHECK((table == wanted));
    });
    backend.run("sum", {berth_i64(n), array(value), array(total)});
    CHECK(total[0] == std::accumulate(value.begin(), value.end(), 5.0F));
    backend.run("histogram", {berth_i64(n), array(bytes), array(bins)});
    CHECK((bins == counts));
  }

  TEST_CASE("an assertion gives one error everywhere, and the device stays usable") {
    Backend &backend = Backend::get();
    for (const int32_t bad : {-1, 100, INT32_MAX}) {
      std::vector<int32_t> index(5000, 3);
      index[4321] = bad;
      std::vector<float> table(100), y(5000);
      const Call call = backend.call("gather", {berth_i64(5000), berth_i64(100), array(index), array(table), array(y)});
      CHECK(call.status == BERTH_ERROR_ASSERTION);
      CHECK(call.error ==
            "gather: gather.berth:4: assertion failed: i >= 0 && i < m (index[item] is within the table)");
      CHECK(backend.runtime.saxpy(100, &backend.placement).device == backend.id);
    }
  }

  TEST_CASE("empty arrays may be null, and matmul with k = 0 zeroes c") {
    std::vector<float> c(35, 1);
    const berth_arg none = berth_array(nullptr, 0, BERTH_F32);
    Backend::get().run("matmul", {berth_i32(5), berth_i32(7), berth_i32(0), none, none, array(c)});
    CHECK((c == std::vector<float>(35, 0)));
  }

  TEST_CASE("a native image wins where it fits") {
    Backend &backend = Backend::get();
    // On lavapipe this is more than 65535 groups of 64, so the launch is split.
    std::vector<float> x(4200001, 2);
    const Call call = backend.call("marked", {berth_i64(std::ssize(x)), berth_f32(3), array(x)});
    const bool is_reference = backend.id == "reference:0";
    CHECK(has(call.image, is_reference ? "checked" : "native"));
    CHECK(std::ranges::count(x, is_reference ? 6 : 106) == std::ssize(x));
  }

  TEST_CASE("several threads share a device") {
    Backend &backend = Backend::get();
    std::vector<std::jthread> threads(4);
    for (int64_t n = 1; std::jthread &thread : threads) {
      thread = std::jthread([&backend, n = n *= 21] {
        for (int i = 0; i < 10; ++i) CHECK(backend.runtime.saxpy(n + i, &backend.placement).status == BERTH_OK);
      });
    }
  }
}
