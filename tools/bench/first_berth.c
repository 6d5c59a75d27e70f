/* What `berth bench` starts to time a new program's first result: one small saxpy, or with an argument, an nbody of so
 * many bodies. It prints where that ran. */
#include <berth/berth.h>

#include <stdio.h>
#include <stdlib.h>

enum { items = 1024 };

int main(int argc, char **argv) {
  const int32_t bodies = argc > 1 ? (int32_t)strtol(argv[1], nullptr, 10) : 0;
  const int64_t count = bodies > 0 ? 4 * (int64_t)bodies : items;
  float *const x = malloc((size_t)count * sizeof *x), *const y = malloc((size_t)count * sizeof *y);
  if (x == nullptr || y == nullptr) abort();
  for (int64_t i = 0; i < count; ++i) x[i] = y[i] = (float)(i % 10007);
  const berth_arg args[] = {bodies > 0 ? berth_i32(bodies) : berth_i64(items), berth_f32(2),
                            berth_array(x, count, BERTH_F32), berth_array(y, count, BERTH_F32)};
  berth_runtime *runtime = nullptr;
  berth_kernel *kernel = nullptr;
  berth_outcome outcome = BERTH_OUTCOME_INIT;
  const int is_right = berth_open(nullptr, &runtime) == BERTH_OK &&
                       berth_find_kernel(runtime, bodies > 0 ? "nbody" : "saxpy", &kernel) == BERTH_OK &&
                       berth_run(kernel, args, 4, &outcome) == BERTH_OK &&
                       (bodies > 0 || y[items - 1] == 3 * x[items - 1]);
  const int failed = !is_right || puts(outcome.device) < 0 || fflush(stdout) != 0;
  berth_close(runtime);
  free(x);
  free(y);
  return failed;
}
