#include <berth/kernel/native.hpp>

// A static in an inline function is a symbol that the linker would share between the instruction sets.
inline float &mark() {
  static float value = 100;
  return value;
}

void marked(int64_t /*n*/, float a, float *x, berth::Range items) {
  for (int64_t i = items.begin[0]; i < items.end[0]; ++i) x[i] = x[i] * a + mark();
}
