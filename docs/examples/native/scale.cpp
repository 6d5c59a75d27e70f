#include <berth/kernel/native.hpp>

void scale(int64_t /*n*/, float a, float *x, berth::Range items) {
  for (int64_t i = items.begin[0]; i < items.end[0]; ++i) x[i] *= a;
}
