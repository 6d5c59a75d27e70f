/* The generated C functions run, queue and record a call, on arrays and on buffers. */
#include "typed.h"

#include <stdio.h>

#define CHECK(condition) \
  if (!(condition)) return fprintf(stderr, "line %d: %s: %s\n", __LINE__, #condition, berth_last_error()), 1

static int exercise(berth_runtime *runtime) {
  const float x[2] = {1, 2};
  float y[2] = {0, 0};
  typed_add_kernel add;
  typed_fail_kernel fail;
  berth_buffer *sum, *integers;
  berth_work_queue *queue;
  berth_sequence *sequence;
  berth_outcome outcome = BERTH_OUTCOME_INIT;
  berth_placement placement = BERTH_PLACEMENT_INIT;
  CHECK(!typed_add_find(runtime, &add) && !typed_fail_find(runtime, &fail));
  CHECK(!berth_create_buffer(runtime, BERTH_F32, 2, &sum) && !berth_create_buffer(runtime, BERTH_I32, 2, &integers));
  CHECK(!berth_create_queue(runtime, NULL, &queue) && !berth_create_sequence(runtime, &sequence));

  CHECK(!typed_add(add, 2, 1, x, 2, BERTH_BUFFER(sum), berth_now(&outcome)) && !strcmp(outcome.device, "reference:0"));
  CHECK(!typed_add(add, 2, 10, x, 2, BERTH_BUFFER(sum), berth_queued(queue)));
  CHECK(!typed_add(add, 2, 100, x, 2, BERTH_BUFFER(sum), berth_recorded(sequence)));
  CHECK(!berth_replay(queue, sequence) && !berth_replay(queue, sequence) && !berth_finish(queue));
  placement.device = "reference:0";
  CHECK(!typed_add(add, 2, 1, BERTH_BUFFER(sum), y, 2, berth_placed(&placement, NULL)) && y[0] == 211 && y[1] == 422);

  placement.device = "nowhere:0";
  CHECK(typed_add(add, 2, 1, x, 2, y, 2, berth_placed(&placement, NULL)) == BERTH_ERROR_NOT_FOUND);
  CHECK(typed_add(add, 2, 1, x, 2, y, 2, berth_queued(NULL)) == BERTH_ERROR_ARGUMENT);
  CHECK(typed_add(add, 2, 1, x, 1, y, 2, berth_now(NULL)) == BERTH_ERROR_ARGUMENT);
  CHECK(typed_add(add, 2, 1, BERTH_BUFFER(integers), y, 2, berth_now(NULL)) == BERTH_ERROR_ARGUMENT);
  CHECK(!typed_fail(fail, 2, BERTH_BUFFER(integers), berth_queued(queue)));
  CHECK(berth_finish(queue) == BERTH_ERROR_ASSERTION);
  CHECK(typed_add_find(NULL, &add) == BERTH_ERROR_ARGUMENT && add.handle == NULL);
  return 0;
}

int main(void) {
  berth_runtime *runtime;
  berth_options options = BERTH_OPTIONS_INIT;
  options.devices = "reference";
  CHECK(!berth_open(&options, &runtime));
  const int failed = exercise(runtime);
  berth_close(runtime);
  return failed;
}
