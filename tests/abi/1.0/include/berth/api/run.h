/* Running a kernel on the caller's arrays, and timing it. */
#ifndef BERTH_API_RUN_H
#define BERTH_API_RUN_H

#include <berth/api/arg.h>
#include <berth/api/inventory.h>

/* Start from BERTH_OUTCOME_INIT. Its strings are never null after a call, whether that succeeds or not. */
typedef struct berth_outcome {
  uint32_t struct_size;
  uint32_t fallbacks; /* How many devices were tried, and failed, before the last one. */
  const char *device; /* The id of the device that finished the call, or "none". Valid until berth_close. */
  const char *image;  /* The name of the image that it ran, or "none". Valid until berth_close. */
  const char *reason; /* Why those others failed, or "". Valid until this thread's next call. */
} berth_outcome;
#define BERTH_OUTCOME_INIT {sizeof(berth_outcome), 0, NULL, NULL, NULL}

/* Checks the arguments, runs the kernel on the device that would finish first, or on the first in BERTH_DEVICES that
 * fits, and returns when the results are in the arrays.
 * A call with no items does nothing. `outcome` may be null. */
BERTH_API berth_status berth_run(berth_kernel *kernel, const berth_arg *args, size_t count, berth_outcome *outcome);

/* Where and how one call runs. Start from BERTH_PLACEMENT_INIT. */
typedef struct berth_placement {
  uint32_t struct_size;
  /* For testing an image. This many bytes before and after each array's extent are the caller's too, and go
   * to the device and back with it, so that stray writes show. A multiple of 4096. */
  uint32_t margin;
  const char *device;            /* A device id, allowed by BERTH_DEVICES or not; or null for the usual choice. */
  const berth_image_info *image; /* With a device: one of the kernel's, or null for the best that fits. */
  /* Not 0: the device's driver moves to a worker process, which is ended if the transfers and the kernel take longer.
   * The call then fails with BERTH_ERROR_TIMEOUT. What cannot go into a worker is passed over. At most 2^32 - 1. */
  uint64_t deadline_ms;
} berth_placement;
#define BERTH_PLACEMENT_INIT {sizeof(berth_placement), 0, NULL, NULL, 0}

/* As berth_run. With a device, it runs there or not at all. */
BERTH_API berth_status berth_run_on(berth_kernel *kernel, const berth_placement *placement, const berth_arg *args,
                                    size_t count, berth_outcome *outcome);

/* Puts the arrays on the device, launches once to warm up, and gives the mean time of `repeats` more launches
 * queued back to back. Transfers are not counted. The arrays that the kernel writes end up unspecified. */
BERTH_API berth_status berth_time_kernel(berth_kernel *kernel, const berth_placement *placement, const berth_arg *args,
                                         size_t count, uint32_t repeats, double *seconds);

/* Likewise for the driver's own copy of `bytes` from one place in the device's memory to another, which is
 * the ceiling for a kernel that is bound by memory. A device that works in place has no such copy. */
BERTH_API berth_status berth_time_copy(berth_runtime *runtime, const char *device, uint64_t bytes, uint32_t repeats,
                                       double *seconds);

#endif
