// Stream compaction in C++, with errors by value, checked against the standard library.
#include "compact.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <random>
#include <vector>

int main() {
  std::vector<float> x(1000003), kept(x.size());
  std::generate(x.begin(), x.end(),
                [random = std::minstd_rand(1)]() mutable { return static_cast<float>(random() % 1000); });
  std::array<int32_t, 1> count{};

  const auto runtime = berth::Runtime::open();
  const auto above = compact_above_find(*runtime);
  const auto outcome = above->run(x.size(), 899.5F, x, kept, count);
  if (!outcome) {
    std::fprintf(stderr, "%s\n", outcome.message());
    return 1;
  }
  std::printf("kept %d of %zu on %s\n", count[0], x.size(), outcome->device);

  kept.resize(static_cast<size_t>(count[0]));
  x.erase(std::remove_if(x.begin(), x.end(), [](float value) { return value <= 899.5F; }), x.end());
  std::sort(x.begin(), x.end());
  std::sort(kept.begin(), kept.end());
  return kept == x ? 0 : 1;
}
