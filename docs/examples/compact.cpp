// Stream compaction through the typed C++ wrapper, checked against the standard library.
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

  berth_runtime *runtime = nullptr;
  berth_outcome outcome = BERTH_OUTCOME_INIT;
  const bool failed = berth_open(nullptr, &runtime) != BERTH_OK ||
                      berth_register_plugin(runtime, &berth_pack_compact) != BERTH_OK ||
                      compact_above(runtime, std::ssize(x), 899.5F, x, kept, count, &outcome) != BERTH_OK;
  if (failed) std::fprintf(stderr, "%s\n", berth_last_error());
  else std::printf("kept %d of %zu on %s\n", count[0], x.size(), outcome.device);
  berth_close(runtime);

  kept.resize(static_cast<size_t>(count[0]));
  std::erase_if(x, [](float value) { return value <= 899.5F; });
  std::sort(x.begin(), x.end());
  std::sort(kept.begin(), kept.end());
  return !failed && kept == x ? 0 : 1;
}
