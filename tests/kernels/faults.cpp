#include <berth/kernel/native.hpp>

void no_tail_guard(int64_t /*n*/, const float *x, float *y, berth::Range items) {
  for (int64_t i = items.begin[0]; i < items.end[0]; i += 4) __builtin_memcpy(y + i, x + i, 4 * sizeof(float));
}

void native_reads_past(int64_t /*n*/, const float *x, float *y, berth::Range items) {
  for (int64_t i = items.begin[0]; i < items.end[0]; ++i) y[i] = x[i + 1];
}
