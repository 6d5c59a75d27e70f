/* Each feature through the C API, and through the generated C functions. */
#include "scene.h"
#include "standard.h"

#include <dlpack/dlpack.h>

#include <stdlib.h>

#define TRY(call)                          \
  do {                                     \
    const berth_status status = (call);    \
    if (status != BERTH_OK) return status; \
  } while (0)

#define ON_ARRAYS(x, y) \
  {berth_i64(s->n), berth_f32(2), berth_array(x, s->n, BERTH_F32), berth_array(y, s->n, BERTH_F32)}
#define ON_BUFFERS {berth_i64(s->n), berth_f32(2), berth_buffer_arg(s->buffer_x), berth_buffer_arg(s->buffer_y)}

static berth_status open_on(const scene *s, berth_runtime **runtime) {
  berth_options options = BERTH_OPTIONS_INIT;
  options.devices = s->device;
  options.trace = s->trace;
  return berth_open(&options, runtime);
}

static berth_status record_chain(const scene *s, berth_sequence *sequence) {
  for (int i = 0; i < CHAIN_LENGTH; ++i) {
    const berth_arg args[] = ON_BUFFERS;
    TRY(berth_record(sequence, s->saxpy, args, 4));
  }
  return BERTH_OK;
}

static berth_status share_all(scene *s) {
  void *handle;
  TRY(berth_share_buffer(s->buffer_x, s->device, &s->handle_x));
  TRY(berth_share_buffer(s->buffer_y, s->device, &handle));
  /* A device that works in place has no queue to share. */
  return berth_buffer_is_on(s->buffer_y, nullptr) ? BERTH_OK : berth_share_queue(s->queue, &handle);
}

berth_status open_scene(scene *s, scene_stage stage) {
  const size_t bytes = (size_t)s->n * sizeof(float);
  TRY(open_on(s, &s->runtime));
  if (stage == STAGE_RUNTIME) return BERTH_OK;
  TRY(berth_find_kernel(s->runtime, "saxpy", &s->saxpy));
  if (stage == STAGE_KERNEL) return BERTH_OK;
  if ((s->x = malloc(bytes)) == nullptr || (s->y = malloc(bytes)) == nullptr) return BERTH_ERROR_OUT_OF_MEMORY;
  for (int64_t i = 0; i < s->n; ++i) s->x[i] = s->y[i] = 1;
  if (stage == STAGE_ARRAYS) return BERTH_OK;
  TRY(berth_allocate_pinned(s->runtime, bytes, (void **)&s->pinned_x));
  TRY(berth_allocate_pinned(s->runtime, bytes, (void **)&s->pinned_y));
  memcpy(s->pinned_x, s->x, bytes);
  TRY(berth_create_buffer(s->runtime, BERTH_F32, s->n, &s->buffer_x));
  TRY(berth_create_buffer(s->runtime, BERTH_F32, s->n, &s->buffer_y));
  TRY(berth_write_buffer(s->buffer_x, 0, s->n, s->x));
  TRY(berth_create_queue(s->runtime, s->device, &s->queue));
  TRY(berth_create_sequence(s->runtime, &s->chain));
  if (stage == STAGE_SHARED) TRY(share_all(s));
  return record_chain(s, s->chain);
}

void close_scene(scene *s) {
  berth_close(s->runtime);
  free(s->x);
  free(s->y);
}

static berth_status open_and_find(const scene *s) {
  berth_runtime *runtime;
  berth_kernel *saxpy;
  TRY(open_on(s, &runtime));
  const berth_status found = berth_find_kernel(runtime, "saxpy", &saxpy);
  berth_close(runtime);
  return found;
}
static berth_status generated_open_and_find(const scene *s) {
  berth_runtime *runtime;
  standard_saxpy_kernel saxpy;
  TRY(open_on(s, &runtime));
  const berth_status found = standard_saxpy_find(runtime, &saxpy);
  berth_close(runtime);
  return found;
}

static berth_status generated_on_arrays(const scene *s, const float *x, float *y) {
  return standard_saxpy((standard_saxpy_kernel){s->saxpy}, s->n, 2, x, s->n, y, s->n, berth_now(nullptr));
}
static inline berth_status generated_on_buffers(const scene *s, berth_how how) {
  return standard_saxpy((standard_saxpy_kernel){s->saxpy}, s->n, 2, BERTH_BUFFER(s->buffer_x),
                        BERTH_BUFFER(s->buffer_y), how);
}

static berth_status arrays(const scene *s) {
  const berth_arg args[] = ON_ARRAYS(s->x, s->y);
  return berth_run(s->saxpy, args, 4, nullptr);
}
static berth_status generated_arrays(const scene *s) { return generated_on_arrays(s, s->x, s->y); }

static berth_status pinned(const scene *s) {
  const berth_arg args[] = ON_ARRAYS(s->pinned_x, s->pinned_y);
  return berth_run(s->saxpy, args, 4, nullptr);
}
static berth_status generated_pinned(const scene *s) { return generated_on_arrays(s, s->pinned_x, s->pinned_y); }

static berth_status buffers(const scene *s) {
  const berth_arg args[] = ON_BUFFERS;
  return berth_run(s->saxpy, args, 4, nullptr);
}
static berth_status generated_buffers(const scene *s) { return generated_on_buffers(s, berth_now(nullptr)); }

static berth_status new_buffer(const scene *s) {
  berth_buffer *buffer;
  TRY(berth_create_buffer(s->runtime, BERTH_F32, s->n, &buffer));
  TRY(berth_write_buffer(buffer, 0, s->n, s->x));
  TRY(berth_move_buffer(buffer, s->device));
  TRY(berth_read_buffer(buffer, 0, s->n, s->y));
  berth_free_buffer(buffer);
  return BERTH_OK;
}

static berth_status new_pinned(const scene *s) {
  void *data;
  TRY(berth_allocate_pinned(s->runtime, (size_t)s->n * sizeof(float), &data));
  return berth_free_pinned(s->runtime, data);
}

static berth_status queue(const scene *s) {
  for (int i = 0; i < CHAIN_LENGTH; ++i) {
    const berth_arg args[] = ON_BUFFERS;
    TRY(berth_enqueue(s->queue, s->saxpy, args, 4));
  }
  return berth_finish(s->queue);
}
static berth_status generated_queue(const scene *s) {
  for (int i = 0; i < CHAIN_LENGTH; ++i) TRY(generated_on_buffers(s, berth_queued(s->queue)));
  return berth_finish(s->queue);
}

static berth_status event(const scene *s) {
  berth_work_event *mark;
  TRY(berth_mark(s->queue, &mark));
  TRY(berth_wait(mark, UINT64_MAX));
  berth_free_event(mark);
  return BERTH_OK;
}

static berth_status record(const scene *s) {
  berth_sequence *sequence;
  TRY(berth_create_sequence(s->runtime, &sequence));
  TRY(record_chain(s, sequence));
  berth_free_sequence(sequence);
  return BERTH_OK;
}
static berth_status generated_record(const scene *s) {
  berth_sequence *sequence;
  TRY(berth_create_sequence(s->runtime, &sequence));
  for (int i = 0; i < CHAIN_LENGTH; ++i) TRY(generated_on_buffers(s, berth_recorded(sequence)));
  berth_free_sequence(sequence);
  return BERTH_OK;
}

static berth_status replay(const scene *s) {
  TRY(berth_replay(s->queue, s->chain));
  return berth_finish(s->queue);
}

static berth_status wrap(const scene *s) {
  berth_buffer *buffer;
  TRY(berth_wrap_buffer(s->runtime, s->device, s->handle_x, BERTH_F32, s->n, &buffer));
  berth_free_buffer(buffer);
  return BERTH_OK;
}

static berth_status tensor(const scene *s) {
  DLManagedTensor *given;
  berth_buffer *taken;
  TRY(berth_to_dlpack(s->buffer_x, s->device, nullptr, 0, &given));
  TRY(berth_from_dlpack(s->runtime, given, &taken));
  berth_free_buffer(taken);
  return BERTH_OK;
}

static berth_status explain(const scene *s) {
  const berth_arg args[] = ON_ARRAYS(s->x, s->y);
  const berth_explanation *explanation;
  TRY(berth_explain(s->saxpy, args, 4, &explanation));
  berth_free_explanation(explanation);
  return BERTH_OK;
}

static berth_status check(const scene *s) {
  berth_check_request request = BERTH_CHECK_REQUEST_INIT;
  request.path = s->file;
  request.runtime = s->runtime;
  const berth_check_result *result;
  TRY(berth_check(&request, &result));
  berth_free_check_result(result);
  return BERTH_OK;
}

static berth_status devices(const scene *s) {
  size_t allowed = 0;
  const berth_device *device;
  for (size_t i = 0; (device = berth_device_at(s->runtime, i)) != nullptr; ++i) allowed += device->allowed;
  return allowed != 0 ? BERTH_OK : BERTH_ERROR_NO_DEVICE;
}

const feature_jobs c_jobs[] = {{"open", open_and_find, generated_open_and_find},
                               {"arrays", arrays, generated_arrays},
                               {"pinned", pinned, generated_pinned},
                               {"buffers", buffers, generated_buffers},
                               {"new-buffer", new_buffer, nullptr},
                               {"new-pinned", new_pinned, nullptr},
                               {"queue", queue, generated_queue},
                               {"event", event, nullptr},
                               {"record", record, generated_record},
                               {"replay", replay, nullptr},
                               {"shared-buffers", buffers, generated_buffers},
                               {"shared-queue", queue, generated_queue},
                               {"wrap", wrap, nullptr},
                               {"tensor", tensor, nullptr},
                               {"traced", arrays, generated_arrays},
                               {"explain", explain, nullptr},
                               {"check", check, nullptr},
                               {"devices", devices, nullptr},
                               {nullptr, nullptr, nullptr}};
