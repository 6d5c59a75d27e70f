/* One call of one variant. A GPU variant gets buffers of its own over the caller's host memory, so that the caller's
 * never hold a device's memory, and any variant can take over. */
#ifndef BERTH_HALIDE_CALL_H
#define BERTH_HALIDE_CALL_H

#include <berth/halide/choice.h>

/* Null for a scalar. */
static inline halide_buffer_t *berth_halide_buffer_(const struct halide_filter_metadata_t *metadata, void *const *args,
                                                    int i) {
  return metadata->arguments[i].kind != halide_argument_kind_input_scalar ? (halide_buffer_t *)args[i] : NULL;
}

static inline berth_status berth_halide_check_(const berth_halide_pipeline *pipeline, void *const *args, size_t count) {
  const struct halide_filter_metadata_t *metadata;
  if (pipeline == NULL || pipeline->variants[0].call == NULL || args == NULL)
    return BERTH_HALIDE_FAIL_(BERTH_ERROR_ARGUMENT, "%s",
                              args == NULL ? "args is null"
                                           : "the pipeline has no variant; start from BERTH_HALIDE_PIPELINE");
  metadata = pipeline->variants[0].metadata();
  if (count != (size_t)metadata->num_arguments)
    return BERTH_HALIDE_FAIL_(BERTH_ERROR_ARGUMENT, "%s takes %d arguments, and was given %zu", metadata->name,
                              metadata->num_arguments, count);
  if (count > BERTH_HALIDE_MAX_ARGS)
    return BERTH_HALIDE_FAIL_(BERTH_ERROR_ARGUMENT, "%s has more than %d arguments", metadata->name,
                              BERTH_HALIDE_MAX_ARGS);
  for (int i = 0; i < metadata->num_arguments; ++i) {
    const halide_buffer_t *const buffer = berth_halide_buffer_(metadata, args, i);
    if (args[i] == NULL || (buffer != NULL && buffer->host == NULL))
      return BERTH_HALIDE_FAIL_(BERTH_ERROR_ARGUMENT, "%s: %s %s", metadata->name, metadata->arguments[i].name,
                                args[i] == NULL
                                    ? "is null"
                                    : "has no host memory; allocate it, or call one variant itself for a bounds query");
  }
  return BERTH_OK;
}

/* Brings back what the caller has on a device, and rules the GPUs out for a shape on which Halide 21 would abort. */
static inline berth_status berth_halide_fetch_(const berth_halide_pipeline *pipeline, void *const *args,
                                               berth_halide_excuses_ *excuses) {
  const struct halide_filter_metadata_t *const metadata = pipeline->variants[0].metadata();
  berth_halide_thread_.halide_error[0] = '\0';
  for (int i = 0; i < metadata->num_arguments; ++i) {
    halide_buffer_t *const buffer = berth_halide_buffer_(metadata, args, i);
    int is_plain = 1;
    if (buffer == NULL) continue;
    if (buffer->device != 0) {
      const int code = halide_copy_to_host(NULL, buffer);
      if (code != 0)
        return BERTH_HALIDE_FAIL_(BERTH_ERROR_DATA_LOST, "%s: %s cannot be read from its device: %s", metadata->name,
                                  metadata->arguments[i].name, berth_halide_cause_(code));
      if (metadata->arguments[i].kind == halide_argument_kind_output_buffer)
        buffer->flags |= halide_buffer_flag_host_dirty;
    }
    for (int d = 0; d < buffer->dimensions; ++d)
      is_plain = is_plain && buffer->dim[d].extent > 0 && buffer->dim[d].stride >= 0;
    for (size_t v = 0; !is_plain && v < berth_halide_count_(pipeline); ++v)
      if (berth_halide_api_of_(&pipeline->variants[v]) != BERTH_HALIDE_CPU_)
        berth_halide_write_(berth_halide_excuse_(excuses, v), BERTH_HALIDE_LINE_,
                            "%s is empty or has a negative stride, which Halide cannot put on a GPU",
                            metadata->arguments[i].name);
  }
  return BERTH_OK;
}

/* The bytes from a buffer's first element to the end of its last. No stride is negative. */
static inline size_t berth_halide_span_(const halide_buffer_t *buffer) {
  size_t last = 0;
  for (int d = 0; d < buffer->dimensions; ++d)
    last += (size_t)(buffer->dim[d].extent - 1) * (size_t)buffer->dim[d].stride;
  return (last + 1) * ((buffer->type.bits + 7U) / 8U);
}

/* Whether the pipeline may read what this output holds now: it is marked as dirty, or is an input too. */
static inline int berth_halide_is_updated_(const struct halide_filter_metadata_t *metadata, void *const *args,
                                           const halide_buffer_t *output) {
  int is_updated = (output->flags & halide_buffer_flag_host_dirty) != 0;
  for (int i = 0; i < metadata->num_arguments; ++i)
    if (metadata->arguments[i].kind == halide_argument_kind_input_buffer)
      is_updated = is_updated || ((const halide_buffer_t *)args[i])->host == output->host;
  return is_updated;
}

/* Copies the elements of `buffer` from the same layout at `from`, and leaves the gaps between them alone. */
static inline void berth_halide_restore_(halide_buffer_t *buffer, void *from) {
  halide_buffer_t source = *buffer;
  source.host = (uint8_t *)from;
  source.flags = buffer->flags = 0;
  halide_buffer_copy(NULL, &source, NULL, buffer);
}

/* Gives Halide's code. After a failure, the outputs that the pipeline may read are as they were. */
static inline int berth_halide_call_gpu_(const berth_halide_variant *variant, void *const *args) {
  const struct halide_filter_metadata_t *const metadata = variant->metadata();
  const int count = metadata->num_arguments;
  halide_buffer_t buffers[BERTH_HALIDE_MAX_ARGS];
  void *own[BERTH_HALIDE_MAX_ARGS], *saved[BERTH_HALIDE_MAX_ARGS];
  int code = 0;
  for (int i = 0; i < count; ++i) {
    const halide_buffer_t *const given = berth_halide_buffer_(metadata, args, i);
    own[i] = given != NULL ? &buffers[i] : args[i];
    saved[i] = NULL;
    if (given == NULL) continue;
    buffers[i] = *given;
    buffers[i].device = 0;
    buffers[i].device_interface = NULL;
    buffers[i].flags = halide_buffer_flag_host_dirty;
    if (metadata->arguments[i].kind != halide_argument_kind_output_buffer) continue;
    if (!berth_halide_is_updated_(metadata, args, given)) buffers[i].flags = 0;
    else if ((saved[i] = malloc(berth_halide_span_(given))) != NULL)
      memcpy(saved[i], given->host, berth_halide_span_(given));
    else code = halide_error_code_out_of_memory;
  }

  if (code == 0) code = variant->call(own);
  for (int i = 0; code == 0 && i < count; ++i)
    if (metadata->arguments[i].kind == halide_argument_kind_output_buffer)
      code = halide_copy_to_host(NULL, &buffers[i]);

  for (int i = 0; i < count; ++i) {
    if (own[i] != &buffers[i]) continue;
    if (buffers[i].device != 0) halide_device_free(NULL, &buffers[i]);
    buffers[i].device = 0;
    buffers[i].device_interface = NULL;
    if (code != 0 && saved[i] != NULL) berth_halide_restore_(&buffers[i], saved[i]);
    free(saved[i]);
  }
  return code;
}

static inline int berth_halide_call_(const berth_halide_variant *variant, void *const *args, int is_gpu) {
  berth_halide_thread_.halide_error[0] = '\0';
  return is_gpu ? berth_halide_call_gpu_(variant, args) : variant->call((void **)args);
}

#endif
