/* Runs a pipeline that Halide has compiled ahead of time on a GPU if Berth approves one, and otherwise on the CPU.
 * C99 or C++17, with GCC or Clang. Halide's HalideRuntime.h must be on the include path. See docs/halide.md. */
#ifndef BERTH_HALIDE_H
#define BERTH_HALIDE_H

#include <berth/halide/call.h>
#include <berth/halide/choice.h>

/* Start from BERTH_HALIDE_OUTCOME_INIT. The strings last as long as the process. */
typedef struct berth_halide_outcome {
  const char *variant; /* The name of the one that ran last, or "none". */
  const char *device;  /* Its device's id, or "none". */
  const char *reasons; /* A line for each other variant, that says why it did not run. */
} berth_halide_outcome;
#define BERTH_HALIDE_OUTCOME_INIT {"none", "none", ""}

/* The message of this thread's latest failure of berth_halide_run, valid until its next call. Never null. */
static inline const char *berth_halide_last_error(void) { return berth_halide_thread_.error; }

/* Optional: the runtime whose options count, in place of one that the adapter opens from the environment. Call it
 * before any berth_halide_run, and do not close that runtime until after the last. */
static inline void berth_halide_use(berth_runtime *runtime) { berth_halide_process_.runtime = runtime; }

/* Runs one variant, and returns when the results are in host memory. args[i] points to the i-th argument of the
 * pipeline: a halide_buffer_t with host memory, or a scalar of exactly its type. `outcome` may be null. Any thread may
 * call it. It fails with BERTH_ERROR_NO_DEVICE if no allowed variant is left, and otherwise for the arguments or for
 * what the CPU variant says of them: BERTH_ERROR_ARGUMENT, _ASSERTION for a `require`, _OUT_OF_MEMORY or _DATA_LOST. */
static inline berth_status berth_halide_run(berth_halide_pipeline *pipeline, void *const *args, size_t count,
                                            berth_halide_outcome *outcome) {
  berth_halide_excuses_ excuses;
  berth_halide_outcome result = BERTH_HALIDE_OUTCOME_INIT;
  berth_status status = berth_halide_check_(pipeline, args, count);
  excuses.any = 0;
  if (status == BERTH_OK) {
    berth_halide_enter_();
    status = berth_halide_fetch_(pipeline, args, &excuses);
    while (status == BERTH_OK) {
      berth_approval chosen;
      int code;
      status = berth_halide_choose_(pipeline, &excuses, &chosen);
      if (status != BERTH_OK) break;
      result.variant = pipeline->variants[chosen.variant].metadata()->name;
      result.device = chosen.device;
      result.reasons = chosen.reasons;
      code = berth_halide_call_(&pipeline->variants[chosen.variant], args, chosen.info != NULL);
      if (code == 0) break;
      if (chosen.info != NULL) berth_halide_blame_(pipeline, &chosen, code, &excuses);
      else status = berth_halide_report_(result.variant, code);
    }
    berth_halide_leave_();
  }
  if (outcome != NULL) *outcome = result;
  return status;
}

#ifdef __cplusplus
#include <berth/halide/typed.hpp>
#endif

#endif
