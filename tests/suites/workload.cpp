// The input that the berth command generates, and how it compares results.
#include "command/compare.h"

#include <doctest/doctest.h>

#include <cmath>

using namespace berth::command;

namespace {

// Several threads' worth, with a tail.
constexpr int64_t items = (1 << 22) + 3;

Workload generated(berth_kernel *kernel, Pages pages) {
  Workload workload(kernel, {items}, {});
  workload.generate(pages, 4096);
  return workload;
}

} // namespace

TEST_SUITE("command") {
  TEST_CASE("large input is the same however it is made, and a difference is found wherever it is") {
    const OwnedRuntime runtime = open_with({}, "reference");
    berth_kernel *const saxpy = kernel_in(runtime.get(), "saxpy");
    const Workload wanted = generated(saxpy, Pages::typical), quick = generated(saxpy, Pages::quick);
    CHECK(wanted.arrays == quick.arrays);

    const auto changed = [&](size_t array, int64_t index, float by) {
      // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): it is written through a pointer.
      Workload got = quick;
      reinterpret_cast<float *>(got.arrays[array].data() + got.margin)[index] += by;
      return compare(got, wanted, {});
    };
    const std::string last = std::to_string(items - 1), past = std::to_string(items);
    CHECK(changed(3, items - 1, 1).difference.starts_with("y[" + last + "] is "));
    CHECK(changed(3, 7, NAN).difference.starts_with("y[7] is nan"));
    CHECK(changed(2, items - 1, 1).difference == "x[" + last + "] was written, though the array is 'in'");
    CHECK(changed(3, items, 1).difference == "y[" + past + "] was written, outside its extent, " + past);
    CHECK(changed(3, -1, 1).difference.starts_with("y[-1] was written"));
    const Comparison close = changed(3, items / 2, 3e-5F);
    CHECK(close.difference == "");
    CHECK(close.error / 2e-5 == doctest::Approx(1).epsilon(0.01));
  }
}
