/* Adding kernels, images and backends to an open runtime. Calls that start afterwards consider them. */
#ifndef BERTH_API_REGISTER_H
#define BERTH_API_REGISTER_H

#include <berth/abi/entry.h>
#include <berth/api/runtime.h>

/* A plugin that is linked into the program, such as a kernel pack from berth-compile. If any of its kernels
 * or images is refused, nothing is added. Registering the same one again does nothing. */
BERTH_API berth_status berth_register_plugin(berth_runtime *runtime, const berth_plugin_entry *plugin);

/* The same for a plugin's file. */
BERTH_API berth_status berth_load_plugin(berth_runtime *runtime, const char *path);

/* Start from BERTH_IMAGE_SOURCE_INIT. <berth/abi/image.h> has the calling convention. */
typedef struct berth_image_source {
  uint32_t struct_size;
  uint32_t index_bits; /* 32 or 64: how wide the image's indexes are. 0 means 32. */
  /* The name of a known kernel, or a signature such as "scale(i64 n, f32 a, inout f32 x[n]) over (n)". */
  const char *kernel;
  const char *format; /* "cubin", "fatbin", "ptx", "spirv", "opencl-c", or a third party's. */
  const void *bytes;  /* Copied. */
  size_t size;
  const char *entry;    /* Null: the kernel's name, or "main" in SPIR-V. */
  const char *target;   /* For a third party's format. Null: any. */
  const char *features; /* Needed beyond what the bytes tell, separated by spaces. May be null. */
  uint32_t group[3];    /* Threads per group. All 0: as the image says, or else 128 in all. */
  uint32_t tile[3];     /* Items per group. All 0: one per thread. */
} berth_image_source;
#define BERTH_IMAGE_SOURCE_INIT {sizeof(berth_image_source), 0, NULL, NULL, NULL, 0, NULL, NULL, NULL, {0}, {0}}

/* Adds an image, which wins over the kernel's generated ones wherever it fits. One that is damaged, or whose
 * parameters disagree with the signature, is refused. */
BERTH_API berth_status berth_register_image(berth_runtime *runtime, const berth_image_source *source);

#endif
