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
  static const char *const apis[][2] = {{"cuda", "ptx"}, {"opencl", "opencl-c"}, {"vulkan", "spirv"}};
  static const char *const unserved[] = {"metal", "d3d12compute", "webgpu"};
  /* For an API, a word of Halide's, and the feature or else the target that it means. */
  static const struct {
    int api;
    const char *word, *feature, *target;
  } words[] = {{BERTH_HALIDE_OPENCL_, "cl_doubles", "cl_khr_fp64 ", NULL},
               {BERTH_HALIDE_OPENCL_, "cl_half", "cl_khr_fp16 ", NULL},
               {BERTH_HALIDE_OPENCL_, "cl_atomics64", "cl_khr_int64_base_atomics ", NULL},
               {BERTH_HALIDE_VULKAN_, "vk_int8", "Int8 ", NULL},
               {BERTH_HALIDE_VULKAN_, "vk_int16", "Int16 ", NULL},
               {BERTH_HALIDE_VULKAN_, "vk_int64", "Int64 ", NULL},
               {BERTH_HALIDE_VULKAN_, "vk_float16", "Float16 ", NULL},
               {BERTH_HALIDE_VULKAN_, "vk_float64", "Float64 ", NULL},
               {BERTH_HALIDE_VULKAN_, "vk_v12", NULL, "spirv1.5"},
               {BERTH_HALIDE_VULKAN_, "vk_v13", NULL, "spirv1.6"}};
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
    if (berth_halide_has_word_(target, unserved[i])) needs.objection = "its GPU API is not CUDA, OpenCL or Vulkan";
  for (size_t i = 0; i < sizeof words / sizeof words[0]; ++i) {
    const size_t used = strlen(needs.features);
    if (words[i].api != needs.api || !berth_halide_has_word_(target, words[i].word)) continue;
    if (words[i].target != NULL) berth_halide_write_(needs.target, sizeof needs.target, "%s", words[i].target);
    else berth_halide_write_(needs.features + used, sizeof needs.features - used, "%s", words[i].feature);
  }
  if (needs.api == BERTH_HALIDE_CUDA_ && sm != NULL)
    berth_halide_write_(needs.target, sizeof needs.target, "sm_%ld", strtol(sm + sizeof capability - 1, NULL, 10));
  return needs;
}

#endif
