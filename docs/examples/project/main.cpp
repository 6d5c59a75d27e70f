#include "kernels.h"

#include <berth/berth.hpp>

#include <cstdio>
#include <vector>

int main() try {
  std::vector<float> x{1, 2, 3};
  const berth::Runtime runtime = berth::Runtime::open().value();
  const auto scale = kernels_scale_find(runtime).value();
  const berth_outcome outcome = scale.run(x.size(), 10.0F, x).value();
  std::printf("%g %g %g on %s\n", x[0], x[1], x[2], outcome.device);
} catch (const berth::Failure &failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
