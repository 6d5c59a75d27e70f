/* Which variant runs, and what follows when one fails. */
#ifndef BERTH_HALIDE_CHOICE_H
#define BERTH_HALIDE_CHOICE_H

#include <berth/halide/hooks.h>
#include <berth/halide/target.h>

/* Why variants cannot take the present call, though they may take the next. */
typedef struct berth_halide_excuses_ {
  int any; /* If 0, the texts are not set. */
  char texts[BERTH_HALIDE_MAX_VARIANTS][BERTH_HALIDE_LINE_];
} berth_halide_excuses_;

static inline char *berth_halide_excuse_(berth_halide_excuses_ *excuses, size_t variant) {
  for (size_t i = 0; !excuses->any && i < BERTH_HALIDE_MAX_VARIANTS; ++i) excuses->texts[i][0] = '\0';
  excuses->any = 1;
  return excuses->texts[variant];
}

static inline size_t berth_halide_count_(const berth_halide_pipeline *pipeline) {
  size_t count = 0;
  while (count < BERTH_HALIDE_MAX_VARIANTS && pipeline->variants[count].call != NULL) ++count;
  return count;
}

static inline int berth_halide_api_of_(const berth_halide_variant *variant) {
  return berth_halide_read_target_(variant->metadata()->target).api;
}

static inline berth_status berth_halide_compare_(const struct halide_filter_metadata_t *first,
                                                 const struct halide_filter_metadata_t *other) {
  int is_same = first->num_arguments == other->num_arguments;
  for (int i = 0; is_same && i < first->num_arguments; ++i) {
    const struct halide_filter_argument_t *const a = &first->arguments[i], *const b = &other->arguments[i];
    is_same = a->kind == b->kind && a->dimensions == b->dimensions && a->type.code == b->type.code &&
              a->type.bits == b->type.bits;
  }
  return is_same ? BERTH_OK
                 : BERTH_HALIDE_FAIL_(BERTH_ERROR_ARGUMENT,
                                      "%s and %s take different arguments, so they are not variants of one pipeline",
                                      first->name, other->name);
}

/* Asks Berth, and binds the API to the device. The caller holds the lock. */
static inline berth_status berth_halide_ask_(const berth_halide_pipeline *pipeline,
                                             const berth_halide_excuses_ *excuses, berth_approval *chosen) {
  berth_halide_process_state_ *const process = &berth_halide_process_;
  const berth_approval none = BERTH_APPROVAL_INIT;
  const size_t count = berth_halide_count_(pipeline);
  berth_halide_needs_ needs[BERTH_HALIDE_MAX_VARIANTS];
  berth_variant variants[BERTH_HALIDE_MAX_VARIANTS];
  berth_status status = BERTH_OK;
  for (size_t i = 0; i < count; ++i) {
    const struct halide_filter_metadata_t *const metadata = pipeline->variants[i].metadata();
    berth_variant variant = BERTH_VARIANT_INIT;
    status = berth_halide_compare_(pipeline->variants[0].metadata(), metadata);
    if (status != BERTH_OK) return status;
    needs[i] = berth_halide_read_target_(metadata->target);
    variant.name = metadata->name;
    variant.devices = needs[i].backend;
    variant.format = needs[i].format;
    variant.target = needs[i].target;
    variant.features = needs[i].features;
    variant.ruled_out = excuses->any && needs[i].objection == NULL ? excuses->texts[i] : needs[i].objection;
    if (needs[i].api != BERTH_HALIDE_CPU_) {
      const berth_halide_api_ *const api = &process->apis[needs[i].api];
      if (api->bound.info != NULL) variant.devices = api->bound.device;
      if (api->failure[0] != '\0') variant.ruled_out = api->failure;
    }
    variants[i] = variant;
  }

  *chosen = none;
  if (process->runtime == NULL) status = berth_open(NULL, &process->runtime);
  if (status == BERTH_OK) status = berth_approve(process->runtime, variants, count, chosen);
  if (status != BERTH_OK) return BERTH_HALIDE_FAIL_(status, "%s", berth_last_error());
  if (chosen->info != NULL && process->apis[needs[chosen->variant].api].bound.info == NULL) {
    process->apis[needs[chosen->variant].api].bound = *chosen;
    halide_set_gpu_device(0); /* Of the one that it will see. */
  }
  return BERTH_OK;
}

static inline berth_status berth_halide_choose_(berth_halide_pipeline *pipeline, const berth_halide_excuses_ *excuses,
                                                berth_approval *chosen) {
  berth_status status = BERTH_OK;
  pthread_mutex_lock(&berth_halide_lock_);
  if (!excuses->any && pipeline->epoch_ == berth_halide_process_.epoch) {
    *chosen = pipeline->choice_;
  } else {
    status = berth_halide_ask_(pipeline, excuses, chosen);
    if (status == BERTH_OK && !excuses->any) {
      pipeline->choice_ = *chosen;
      pipeline->epoch_ = berth_halide_process_.epoch;
    }
  }
  pthread_mutex_unlock(&berth_halide_lock_);
  return status;
}

/* Whether the arguments or a lack of memory caused the error, and not the device. */
static inline int berth_halide_is_passing_(int code, const char *cause) {
  switch (code) {
  case halide_error_code_explicit_bounds_too_small:
  case halide_error_code_bad_type:
  case halide_error_code_access_out_of_bounds:
  case halide_error_code_buffer_allocation_too_large:
  case halide_error_code_buffer_extents_too_large:
  case halide_error_code_constraints_make_required_region_smaller:
  case halide_error_code_constraint_violated:
  case halide_error_code_param_too_small:
  case halide_error_code_param_too_large:
  case halide_error_code_out_of_memory:
  case halide_error_code_device_malloc_failed:
  case halide_error_code_unaligned_host_ptr:
  case halide_error_code_requirement_failed:
  case halide_error_code_buffer_extents_negative:
  case halide_error_code_specialize_fail:
  case halide_error_code_bad_dimensions: return 1;
  default:
    return strstr(cause, "CUDA_ERROR_OUT_OF_MEMORY") != NULL ||
           strstr(cause, "CL_MEM_OBJECT_ALLOCATION_FAILURE") != NULL || strstr(cause, "CL_INVALID_BUFFER_SIZE") != NULL;
  }
}

/* After a GPU variant's failure. One of the device's own leaves Halide's context in no known state, so it ends the use
 * of that API by every pipeline. */
static inline void berth_halide_blame_(const berth_halide_pipeline *pipeline, const berth_approval *chosen, int code,
                                       berth_halide_excuses_ *excuses) {
  const berth_halide_variant *const variant = &pipeline->variants[chosen->variant];
  const char *const cause = berth_halide_cause_(code);
  char *const failure = berth_halide_process_.apis[berth_halide_api_of_(variant)].failure;
  if (berth_halide_is_passing_(code, cause)) {
    berth_halide_write_(berth_halide_excuse_(excuses, chosen->variant), BERTH_HALIDE_LINE_,
                        "it failed this call on %s: %s", chosen->device, cause);
    return;
  }
  pthread_mutex_lock(&berth_halide_lock_);
  if (failure[0] == '\0')
    berth_halide_write_(failure, BERTH_HALIDE_LINE_, "%s is out of use since %s failed there: %s", chosen->device,
                        variant->metadata()->name, cause);
  ++berth_halide_process_.epoch;
  pthread_mutex_unlock(&berth_halide_lock_);
}

/* After a failure that no other variant could mend. */
static inline berth_status berth_halide_report_(const char *name, int code) {
  return BERTH_HALIDE_FAIL_(code == halide_error_code_out_of_memory        ? BERTH_ERROR_OUT_OF_MEMORY
                            : code == halide_error_code_requirement_failed ? BERTH_ERROR_ASSERTION
                                                                           : BERTH_ERROR_ARGUMENT,
                            "%s: %s", name, berth_halide_cause_(code));
}

#endif
