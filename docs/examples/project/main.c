#include "kernels.h"

#include <stdio.h>

int main(void) {
  float x[] = {1, 2, 3};
  berth_runtime *runtime = NULL;
  kernels_scale_kernel scale;
  berth_outcome outcome = BERTH_OUTCOME_INIT;
  const int failed = berth_open(NULL, &runtime) || kernels_scale_find(runtime, &scale) ||
                     kernels_scale(scale, 3, 10.0f, x, 3, berth_now(&outcome));
  if (failed) fprintf(stderr, "%s\n", berth_last_error());
  else printf("%g %g %g on %s\n", x[0], x[1], x[2], outcome.device);
  berth_close(runtime);
  return failed;
}
