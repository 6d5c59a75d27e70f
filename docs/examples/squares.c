#include "squares.h"
#include <stdio.h>
int main() {
  static float y[1000];
  berth_runtime *runtime;
  squares_fill_kernel fill;
  berth_outcome outcome = BERTH_OUTCOME_INIT;
  const int failed = berth_open(nullptr, &runtime) || squares_fill_find(runtime, &fill) ||
                     squares_fill(fill, 1000, y, 1000, berth_now(&outcome));
  failed ? fprintf(stderr, "%s\n", berth_last_error()) : printf("%.0f on %s\n", y[999], outcome.device);
  berth_close(runtime);
  return failed;
}
