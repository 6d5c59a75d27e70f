// Stream compaction in C++, with errors by value, checked against the standard library.
#include "compact.h"

#include <algorithm>
#include <array>
#include <print>
#include <random>
#include <vector>

int main() {
  std::vector<float> x(1000003), kept(x.size());
  std::ranges::generate(x, [random = std::minstd_rand(1)]() mutable { return static_cast<float>(random() % 1000); });
  std::array<int32_t, 1> count{};

  const auto runtime = berth::Runtime::open();
  const auto above = compact_above_find(*runtime);
  const auto outcome = above->run(x.size(), 899.5F, x, kept, count);
  if (!outcome) {
    std::println(stderr, "{}", outcome.message());
    return 1;
  }
  std::println("kept {} of {} on {}", count[0], x.size(), outcome->device);

  kept.resize(static_cast<size_t>(count[0]));
  std::erase_if(x, [](float value) { return value <= 899.5F; });
  std::ranges::sort(x);
  std::ranges::sort(kept);
  return kept == x ? 0 : 1;
}
