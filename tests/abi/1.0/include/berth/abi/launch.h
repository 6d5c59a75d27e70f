/* One launch of a loaded image. It carries everything: a backend keeps no arguments between launches. */
#ifndef BERTH_ABI_LAUNCH_H
#define BERTH_ABI_LAUNCH_H

#include <berth/abi/status.h>
#include <berth/abi/types.h>

typedef struct berth_memory berth_memory;
typedef struct berth_program berth_program;

/* The host binds arrays at offsets that are multiples of this. */
#define BERTH_ARRAY_ALIGNMENT 4096

/* This layout is frozen. */
typedef struct berth_launch_arg {
  berth_role role;
  berth_type type;
  union {
    uint8_t bytes[8];     /* A scalar, little-endian. Bytes past its size are 0. */
    berth_memory *memory; /* An array. */
    void *host;           /* An array on an in-place device. May be null if size is 0. */
  } value;
  uint64_t offset; /* Of an array within `memory`, in bytes. */
  uint64_t size;   /* In bytes. In `memory` it is rounded up to a multiple of 16, and is never 0. */
} berth_launch_arg;

typedef struct berth_launch {
  uint32_t struct_size;
  uint32_t arg_count;
  const berth_launch_arg *args; /* The signature's, then the hidden ones of image.h. */
  berth_program *program;
  int64_t begin[3];   /* The items to run on each axis; begin is a multiple of the image's tile. */
  int64_t end[3];     /* Greater than begin. An unused axis runs from 0 to 1. */
  uint32_t groups[3]; /* The groups that cover those items, within the device's limits. Not set in place. */
  uint32_t : 32;      /* No field may go here: struct_size would not show it. */
} berth_launch;

/* The entry point of an image that is machine code in its plugin (the formats "cpu" and "reference").
 * It runs the launch's items, and may be called from several threads on ranges that do not overlap. */
typedef berth_status (*berth_function)(const berth_launch *launch, berth_error *error);

#endif
