#include "squares.h"
#include <stdio.h>
int main(void) {
  float y[1000];
  berth_runtime *runtime;
  berth_outcome outcome = BERTH_OUTCOME_INIT;
  const int failed = berth_open(NULL, &runtime) || berth_register_plugin(runtime, &berth_pack_squares) ||
                     squares_fill(runtime, 1000, y, 1000, &outcome);
  failed ? fprintf(stderr, "%s\n", berth_last_error()) : printf("%.0f on %s\n", y[999], outcome.device);
  berth_close(runtime);
  return failed;
}
