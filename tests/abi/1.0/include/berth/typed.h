/* What the typed functions that `berth-compile --header` writes stand on. C99. All of it is inline. */
#ifndef BERTH_TYPED_H
#define BERTH_TYPED_H

#include <berth/berth.h>

/* NOLINTBEGIN(modernize-use-nullptr): this is C. */

#ifdef __cplusplus
#define BERTH_EXTERN extern "C"
#else
#define BERTH_EXTERN extern
#endif

enum { BERTH_HOW_NOW, BERTH_HOW_PLACED, BERTH_HOW_QUEUED, BERTH_HOW_RECORDED };

/* What is to be done with a call. Make one with the four functions below. */
typedef struct berth_how {
  uint32_t kind;
  void *to; /* The outcome, the queue or the sequence. */
  const berth_placement *placement;
} berth_how;

/* As berth_run. `outcome` may be null. */
static inline berth_how berth_now(berth_outcome *outcome) {
  const berth_how how = {BERTH_HOW_NOW, outcome, NULL};
  return how;
}
/* As berth_run_on. */
static inline berth_how berth_placed(const berth_placement *placement, berth_outcome *outcome) {
  const berth_how how = {BERTH_HOW_PLACED, outcome, placement};
  return how;
}
/* As berth_enqueue. */
static inline berth_how berth_queued(berth_work_queue *queue) {
  const berth_how how = {BERTH_HOW_QUEUED, queue, NULL};
  return how;
}
/* As berth_record. */
static inline berth_how berth_recorded(berth_sequence *sequence) {
  const berth_how how = {BERTH_HOW_RECORDED, sequence, NULL};
  return how;
}

static inline berth_status berth_submit(berth_kernel *kernel, const berth_arg *args, size_t count, berth_how how) {
  switch (how.kind) {
  case BERTH_HOW_NOW: return berth_run(kernel, args, count, (berth_outcome *)how.to);
  case BERTH_HOW_PLACED: return berth_run_on(kernel, how.placement, args, count, (berth_outcome *)how.to);
  case BERTH_HOW_QUEUED: return berth_enqueue((berth_work_queue *)how.to, kernel, args, count);
  default: return berth_record((berth_sequence *)how.to, kernel, args, count);
  }
}

/* Stands for both an array's pointer and its count, and passes a buffer in their place. For C alone. */
#define BERTH_BUFFER(buffer) berth_buffer_pointer(buffer), INT64_MIN

static inline void *berth_buffer_pointer(berth_buffer *buffer) { return buffer; }

static inline berth_arg berth_array_or_buffer(const void *data, int64_t count, berth_type type) {
  return count == INT64_MIN ? berth_buffer_arg((const berth_buffer *)data) : berth_array(data, count, type);
}

/* Registers a pack that is linked in, and then is berth_find_kernel. */
static inline berth_status berth_find_in_pack(berth_runtime *runtime, const berth_plugin_entry *pack, const char *name,
                                              berth_kernel **kernel) {
  const berth_status status = berth_register_plugin(runtime, pack);
  *kernel = NULL;
  return status != BERTH_OK ? status : berth_find_kernel(runtime, name, kernel);
}

/* NOLINTEND(modernize-use-nullptr) */
#endif
