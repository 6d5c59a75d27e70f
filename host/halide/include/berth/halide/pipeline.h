/* A pipeline: the variants of one algorithm, each compiled by Halide for one target. */
#ifndef BERTH_HALIDE_PIPELINE_H
#define BERTH_HALIDE_PIPELINE_H

#include <berth/api/approve.h>

/* A header that Halide generated with its runtime has this pasted in. */
#ifndef HALIDE_HALIDERUNTIME_H
#include <HalideRuntime.h>
#endif

enum { BERTH_HALIDE_MAX_VARIANTS = 8, BERTH_HALIDE_MAX_ARGS = 64 };

typedef struct berth_halide_variant {
  int (*call)(void **args);
  const struct halide_filter_metadata_t *(*metadata)(void);
} berth_halide_variant;

/* From the name of the function that Halide generated. Its target says which API it uses. */
#define BERTH_HALIDE_VARIANT(name) {name##_argv, name##_metadata}

/* It remembers the choice, so keep it, for instance in a static variable. */
typedef struct berth_halide_pipeline {
  berth_halide_variant variants[BERTH_HALIDE_MAX_VARIANTS];
  unsigned epoch_; /* The process's epoch when choice_ was made, or 0. */
  berth_approval choice_;
} berth_halide_pipeline;

/* From BERTH_HALIDE_VARIANTs with the same arguments. Their order matters only within one API: the first that fits
 * runs. */
#define BERTH_HALIDE_PIPELINE(...) {{__VA_ARGS__}, 0, BERTH_APPROVAL_INIT}

#endif
