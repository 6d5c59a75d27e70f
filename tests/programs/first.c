/* A first program that checks itself: first [ITEMS [CALLS]].
 * Each call prints where it ran, or "error: " and why. The status is 1 for a wrong result or for input that a failed
 * call has changed, and otherwise 0. */
#include <berth/berth.h>

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  const int64_t n = argc > 1 ? atol(argv[1]) : 5003;
  float *const x = malloc((size_t)n * sizeof *x), *const y = malloc((size_t)n * sizeof *y);
  int wrong = 0;
  berth_runtime *runtime = NULL;
  berth_kernel *saxpy = NULL;
  if (berth_open(NULL, &runtime) != BERTH_OK || berth_find_kernel(runtime, "saxpy", &saxpy) != BERTH_OK)
    printf("error: %s\n", berth_last_error());
  for (int calls = argc > 2 ? atoi(argv[2]) : 1; saxpy != NULL && calls > 0; --calls) {
    for (int64_t i = 0; i < n; ++i) x[i] = (float)(i % 1000), y[i] = (float)(i % 7);
    const berth_arg args[] = {berth_i64(n), berth_f32(2.0F), berth_array(x, n, BERTH_F32),
                              berth_array(y, n, BERTH_F32)};
    berth_outcome outcome = BERTH_OUTCOME_INIT;
    const int ran = berth_run(saxpy, args, 4, &outcome) == BERTH_OK;
    if (ran) printf("ran on %s\n", outcome.device);
    else printf("error: %s\n", berth_last_error());
    for (int64_t i = 0; i < n; ++i)
      wrong |= x[i] != (float)(i % 1000) || y[i] != (float)(i % 7 + (ran ? 2 * (i % 1000) : 0));
  }
  berth_close(runtime);
  free(x);
  free(y);
  return wrong;
}
