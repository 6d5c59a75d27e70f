/* What the adapter installs in Halide's runtime and in the process, at its first call. */
#ifndef BERTH_HALIDE_HOOKS_H
#define BERTH_HALIDE_HOOKS_H

#include <berth/halide/drivers.h>

/* Keeps the first of an attempt's messages, which has the cause, as one line. */
static inline void berth_halide_keep_error_(char *kept, const char *message) {
  size_t length = 0;
  if (kept[0] != '\0') return;
  for (; *message != '\0' && length + 1 < BERTH_HALIDE_LINE_; ++message)
    kept[length++] = *message == '\n' ? ' ' : *message;
  while (length > 0 && kept[length - 1] == ' ') --length;
  kept[length] = '\0';
}

/* Halide's own handler prints and aborts. It also gets the errors of a parallel loop, on a thread of Halide's pool, and
 * those of closing a device that has failed, as the process exits. */
static inline void berth_halide_on_error_(void *context, const char *message) {
  berth_halide_process_state_ *const process = &berth_halide_process_;
  int is_ours = berth_halide_thread_.is_running;
  if (is_ours) {
    berth_halide_keep_error_(berth_halide_thread_.halide_error, message);
    return;
  }
  pthread_mutex_lock(&berth_halide_lock_);
  is_ours = process->running != 0 || process->is_exiting;
  if (is_ours) berth_halide_keep_error_(process->stray_error, message);
  pthread_mutex_unlock(&berth_halide_lock_);
  if (!is_ours) process->next_error_handler(context, message);
}

static inline void berth_halide_at_exit_(void) {
  pthread_mutex_lock(&berth_halide_lock_);
  berth_halide_process_.is_exiting = 1;
  pthread_mutex_unlock(&berth_halide_lock_);
}

static inline void berth_halide_in_child_(void) {
  berth_halide_process_state_ *const process = &berth_halide_process_;
  pthread_mutex_init(&berth_halide_lock_, NULL);
  process->running = 0;
  ++process->epoch;
  for (berth_halide_api_ *api = process->apis; api != process->apis + BERTH_HALIDE_CPU_; ++api)
    if (api->bound.info != NULL)
      berth_halide_write_(api->failure, sizeof api->failure, "its driver was started before this process was forked");
}

/* Between these two, an error of Halide's is kept and not reported. */
static inline void berth_halide_enter_(void) {
  berth_halide_process_state_ *const process = &berth_halide_process_;
  pthread_mutex_lock(&berth_halide_lock_);
  if (process->epoch == 0) {
    process->epoch = 1;
    process->next_error_handler = halide_set_error_handler(berth_halide_on_error_);
    process->next_load_library = halide_set_custom_load_library(berth_halide_load_library_);
    process->next_get_symbol = halide_set_custom_get_library_symbol(berth_halide_get_symbol_);
    atexit(berth_halide_at_exit_);
    pthread_atfork(NULL, NULL, berth_halide_in_child_);
  }
  if (process->running++ == 0) process->stray_error[0] = '\0';
  pthread_mutex_unlock(&berth_halide_lock_);
  ++berth_halide_thread_.is_running;
}

static inline void berth_halide_leave_(void) {
  --berth_halide_thread_.is_running;
  pthread_mutex_lock(&berth_halide_lock_);
  --berth_halide_process_.running;
  pthread_mutex_unlock(&berth_halide_lock_);
}

/* What Halide said of the attempt that has just failed with `code`. */
static inline const char *berth_halide_cause_(int code) {
  char *const cause = berth_halide_thread_.halide_error;
  pthread_mutex_lock(&berth_halide_lock_);
  berth_halide_keep_error_(cause, berth_halide_process_.stray_error);
  berth_halide_process_.stray_error[0] = '\0';
  pthread_mutex_unlock(&berth_halide_lock_);
  if (cause[0] == '\0') berth_halide_write_(cause, BERTH_HALIDE_LINE_, "Halide gave the code %d", code);
  return cause;
}

#endif
