/* What a runtime has: plugins, devices, kernels and images.
 *
 * Each berth_*_at function returns null past the last one. What it returns is as things stood then: it never changes,
 * is valid until berth_close, and has no null strings. Later versions add fields at the end. */
#ifndef BERTH_API_INVENTORY_H
#define BERTH_API_INVENTORY_H

#include <berth/abi/device.h>
#include <berth/api/arg.h>
#include <berth/api/runtime.h>

typedef struct berth_plugin_info {
  const char *name; /* From its manifest, or the file's name if that cannot be read. */
  const char *path; /* "" if it is linked in. */
  uint32_t loaded;  /* 1 if its backend has a device to offer, or if it is a kernel pack that was accepted. */
  uint32_t image_count;
  const char *reason; /* Why it is not loaded, or what else to know about it, or "". */
  const char *remedy;
} berth_plugin_info;

/* Asks every driver for its devices, if that has not been done. */
BERTH_API const berth_plugin_info *berth_plugin_at(berth_runtime *runtime, size_t index);

typedef struct berth_device {
  const char *id;       /* "cuda:0" */
  const char *kind;     /* "discrete-gpu", "integrated-gpu", "cpu" or "software" */
  const char *hardware; /* The id of the first-ranked device that is the same piece of hardware. */
  uint32_t allowed;     /* 0 if BERTH_DEVICES leaves it out. */
  uint32_t threads;     /* How many threads share a call, if it works in place; otherwise 0. */
  const berth_device_info *info;
  const char *fingerprint; /* For BERTH_QUARANTINE. It changes with the driver's version. */
  const char *trouble;     /* Why it is out of use, or "". */
  uint32_t isolated;       /* 1 if its driver runs in a worker process. */
} berth_device;

/* Asks every driver for its devices, if that has not been done. Creates no context. */
BERTH_API const berth_device *berth_device_at(berth_runtime *runtime, size_t index);

/* The entries of BERTH_DEVICES that match no device, and so are skipped. */
BERTH_API const char *berth_unmatched_entry_at(berth_runtime *runtime, size_t index);

BERTH_API berth_kernel *berth_kernel_at(berth_runtime *runtime, size_t index);

typedef struct berth_kernel_info {
  const char *name;
  const char *signature;
  uint32_t parameter_count;
  uint32_t axis_count;
} berth_kernel_info;

/* Null if `kernel` is. */
BERTH_API const berth_kernel_info *berth_describe_kernel(const berth_kernel *kernel);

typedef struct berth_parameter_info {
  const char *name;
  const char *type_name; /* "f32" */
  berth_type type;
  berth_role role;
  uint32_t axes;    /* Bit k is set if the number of items on axis k depends on this scalar. */
  uint32_t is_size; /* 1 if that or any extent depends on it; for an array, if its extent is not fixed. */
} berth_parameter_info;

BERTH_API const berth_parameter_info *berth_parameter_at(const berth_kernel *kernel, size_t index);

/* Works out how many elements each array must have, into extents[0..count), with 0 for a scalar. It looks at
 * the scalars' values and the arrays' types only, so the arrays may be null. */
BERTH_API berth_status berth_get_extents(const berth_kernel *kernel, const berth_arg *args, size_t count,
                                         int64_t *extents);

typedef struct berth_image_info {
  const char *name;   /* Unique within its kernel: "sm_90 cubin". */
  const char *format; /* "cubin" */
  const char *target; /* "sm_90" */
  const char *origin; /* The name of the plugin that brought it. */
} berth_image_info;

BERTH_API const berth_image_info *berth_image_at(berth_kernel *kernel, size_t index);

#endif
