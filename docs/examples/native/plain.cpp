// What `berth verify` compares the other images with. A berth::Array checks each index.
#include <berth/kernel/native.hpp>

void scale(int64_t n, float a, berth::Array<float> x, berth::Range /*items*/) {
  for (int64_t i = 0; i < n; ++i) x[i] *= a;
}
