/* Queues launches and replays on buffers, and prints "right" or "lost". The status is 1 for a wrong result, or for a
 * loss that no wait or read reported. */
#include <berth/berth.h>

#include <stdio.h>

enum { n = 100, turns = 4 };

int main() {
  float x[n], y[n];
  for (int i = 0; i < n; ++i) x[i] = (float)i;
  berth_runtime *runtime = nullptr;
  berth_kernel *saxpy = nullptr;
  berth_buffer *in = nullptr, *out = nullptr;
  berth_work_queue *queue = nullptr;
  berth_sequence *sequence = nullptr;
  if (berth_open(nullptr, &runtime) || berth_find_kernel(runtime, "saxpy", &saxpy) ||
      berth_create_buffer(runtime, BERTH_F32, n, &in) || berth_create_buffer(runtime, BERTH_F32, n, &out) ||
      berth_write_buffer(in, 0, n, x) || berth_create_queue(runtime, nullptr, &queue) ||
      berth_create_sequence(runtime, &sequence))
    return 1;
  const berth_arg args[] = {berth_i64(n), berth_f32(1), berth_buffer_arg(in), berth_buffer_arg(out)};
  int wrong = 0;
  for (int call = 0; call < 2; ++call) wrong |= berth_record(sequence, saxpy, args, 4) != BERTH_OK;
  for (int turn = 0; turn < turns; ++turn)
    wrong |= berth_enqueue(queue, saxpy, args, 4) || berth_replay(queue, sequence) || berth_mark(queue, nullptr);
  const berth_status finished = berth_finish(queue), read = berth_read_buffer(out, 0, n, y);
  for (int i = 0; read == BERTH_OK && i < n; ++i) wrong |= y[i] != 3 * turns * x[i];
  /* A read can be retried if it only lacked the memory. */
  wrong |= read != BERTH_OK && read != BERTH_ERROR_DATA_LOST && read != BERTH_ERROR_OUT_OF_MEMORY;
  puts(read == BERTH_OK && finished == BERTH_OK ? "right" : "lost");
  berth_close(runtime);
  return wrong;
}
