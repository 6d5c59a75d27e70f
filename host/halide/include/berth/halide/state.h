/* The adapter's state. Halide has one context for each API in a process, and so this is one for each process too.
 * Names that end in an underscore are private. */
#ifndef BERTH_HALIDE_STATE_H
#define BERTH_HALIDE_STATE_H

#include <berth/halide/pipeline.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BERTH_HALIDE_CUDA_, BERTH_HALIDE_OPENCL_, BERTH_HALIDE_CPU_ };
enum { BERTH_HALIDE_LINE_ = 512 };

/* One of the GPU APIs. */
typedef struct berth_halide_api_ {
  berth_approval bound;             /* The device of Halide's context. Its `info` is null until there is one. */
  char failure[BERTH_HALIDE_LINE_]; /* Why it is not used again, or "". */
} berth_halide_api_;

typedef struct berth_halide_process_state_ {
  berth_runtime *runtime;
  berth_halide_api_ apis[BERTH_HALIDE_CPU_];
  unsigned epoch;   /* Changes when a choice may no longer hold. 0 before the first call. */
  unsigned running; /* How many calls are under way. */
  int is_exiting;
  char stray_error[BERTH_HALIDE_LINE_]; /* The latest from a thread of Halide's pool. */
  halide_error_handler_t next_error_handler;
  halide_load_library_t next_load_library;
  halide_get_library_symbol_t next_get_symbol;
} berth_halide_process_state_;

typedef struct berth_halide_thread_state_ {
  int is_running;
  char halide_error[BERTH_HALIDE_LINE_]; /* The first of the present attempt. */
  char error[4 * BERTH_HALIDE_LINE_];
} berth_halide_thread_state_;

/* Weak, as all of Halide's runtime is, so that every file that includes this shares them. */
#define BERTH_HALIDE_SHARED_ __attribute__((weak, visibility("default")))
/* NOLINTBEGIN(misc-definitions-in-headers) */
BERTH_HALIDE_SHARED_ pthread_mutex_t berth_halide_lock_ = PTHREAD_MUTEX_INITIALIZER; /* On the next, and on choices. */
BERTH_HALIDE_SHARED_ berth_halide_process_state_ berth_halide_process_;
BERTH_HALIDE_SHARED_ __thread berth_halide_thread_state_ berth_halide_thread_;
/* NOLINTEND(misc-definitions-in-headers) */

/* Writes text that is cut off if it is too long. */
__attribute__((format(printf, 3, 4))) static inline void berth_halide_write_(char *text, size_t size,
                                                                             const char *format, ...) {
  va_list values;
  va_start(values, format);
  vsnprintf(text, size, format, values);
  va_end(values);
}

/* Sets the thread's message, and is worth `status`. */
#define BERTH_HALIDE_FAIL_(status, ...) \
  (berth_halide_write_(berth_halide_thread_.error, sizeof berth_halide_thread_.error, __VA_ARGS__), (status))

#endif
