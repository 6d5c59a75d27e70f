/* What a target of Halide's, such as "x86-64-linux-cuda-cuda_capability_75", needs of a device. */
#ifndef BERTH_HALIDE_TARGET_H
#define BERTH_HALIDE_TARGET_H

#include <berth/halide/state.h>

typedef struct berth_halide_needs_ {
  int api;
  const char *backend, *format;
  char target[16], features[128];
  const char *objection; /* Why the adapter cannot serve this target, or null. */
} berth_halide_needs_;

static inline int berth_halide_has_word_(const char *target, const char *word) {
  const size_t length = strlen(word);
  for (const char *at = strstr(target, word); at != NULL; at = strstr(at + 1, word))
    if (at != target && at[-1] == '-' && strchr("-,", at[length]) != NULL) return 1;
  return 0;
}

static inline berth_halide_needs_ berth_halide_read_target_(const char *target) {
  static const char *const apis[][2] = {{"cuda", "ptx"}, {"opencl", "opencl-c"}};
  static const char *const unserved[] = {"metal", "d3d12compute", "webgpu"};
  /* A word of Halide's for OpenCL, and the feature that it means. */
  static const char *const words[][2] = {
      {"cl_doubles", "cl_khr_fp64 "}, {"cl_half", "cl_khr_fp16 "}, {"cl_atomics64", "cl_khr_int64_base_atomics "}};
  static const char capability[] = "-cuda_capability_";
  berth_halide_needs_ needs = {BERTH_HALIDE_CPU_, "cpu", NULL, "", "", NULL};
  const char *const sm = strstr(target, capability);

  for (int api = 0; api < BERTH_HALIDE_CPU_; ++api) {
    if (!berth_halide_has_word_(target, apis[api][0])) continue;
    if (needs.api != BERTH_HALIDE_CPU_) needs.objection = "its target has several GPU APIs; compile a variant for each";
    needs.api = api;
    needs.backend = apis[api][0];
    needs.format = apis[api][1];
  }
  for (size_t i = 0; i < sizeof unserved / sizeof unserved[0]; ++i)
    if (berth_halide_has_word_(target, unserved[i])) needs.objection = "its GPU API is not CUDA or OpenCL";
  /* On lavapipe it does so, with no error, if a buffer's size is not a multiple of 64 bytes: even an inner stage's. */
  if (berth_halide_has_word_(target, "vulkan")) needs.objection = "Halide 21's Vulkan runtime can give wrong results";
  for (size_t i = 0; needs.api == BERTH_HALIDE_OPENCL_ && i < sizeof words / sizeof words[0]; ++i) {
    const size_t used = strlen(needs.features);
    if (berth_halide_has_word_(target, words[i][0]))
      berth_halide_write_(needs.features + used, sizeof needs.features - used, "%s", words[i][1]);
  }
  if (needs.api == BERTH_HALIDE_CUDA_ && sm != NULL)
    berth_halide_write_(needs.target, sizeof needs.target, "sm_%ld", strtol(sm + sizeof capability - 1, NULL, 10));
  return needs;
}

#endif
