/* A device's description: all that the host needs to match images to it and to rank it. */
#ifndef BERTH_ABI_DEVICE_H
#define BERTH_ABI_DEVICE_H

#include <stdint.h>

typedef uint32_t berth_device_kind;
enum {
  BERTH_DISCRETE_GPU = 1,
  BERTH_INTEGRATED_GPU = 2,
  BERTH_CPU = 3,
  BERTH_SOFTWARE = 4 /* A GPU API emulated on the CPU, or the reference. */
};

enum {
  /* A launch works on the caller's own arrays, on the calling thread, and is finished when it returns.
   * The host calls no memory, queue or event function for such a device. */
  BERTH_DEVICE_IN_PLACE = 1,
  /* With IN_PLACE: the host may cut a call into ranges and launch them from several threads at once. */
  BERTH_DEVICE_PARALLEL = 2,
  /* It may be reset if one submission runs for seconds, so the host keeps them short. */
  BERTH_DEVICE_WATCHDOG = 4,
  /* An array of a launch may be in pinned memory, allocated or imported. */
  BERTH_DEVICE_MAPS_PINNED = 8,
  /* Its memory is the host's: an array of a launch may be in imported memory, and is no slower there. */
  BERTH_DEVICE_SHARES_MEMORY = 16
};

/* A limit of 0 means that there is none. */
typedef struct berth_device_info {
  uint32_t struct_size;
  berth_device_kind kind;
  uint32_t flags;
  uint32_t vendor; /* The PCI vendor id, or 0. */
  const char *name;
  const char *driver;      /* The driver's name and version. Changes whenever compiled code may. */
  const char *pci_address; /* "0000:3b:00.0", or null. */
  const uint8_t *uuid;     /* 16 bytes that are equal through every API, or null. */

  const char *formats;  /* The image formats that it loads, separated by spaces: "cubin ptx". */
  const char *target;   /* Its architecture in those formats' terms: "sm_90", "spirv1.5", "x86-64-v3". */
  const char *features; /* What images may require, separated by spaces: "cl_khr_fp64 ...". May be null. */
  uint32_t api_version; /* Of the driver's API, as 1000 * major + 10 * minor. */

  uint32_t max_group_threads;
  uint32_t max_group_size[3];
  uint32_t max_groups[3];    /* Per launch and axis. */
  uint32_t max_shared_bytes; /* Per group. */
  uint32_t max_arrays;       /* Per launch. */
  uint32_t max_scalar_bytes; /* Per launch, packed as image.h says for SPIR-V. */
  uint32_t reserved;         /* 0 */
  uint64_t memory_bytes;
  uint64_t max_allocation_bytes;
  uint64_t max_binding_bytes; /* The most that one array of a launch can span. */
} berth_device_info;

#endif
