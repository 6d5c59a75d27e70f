/* Which device would run a call, and why each other one would not. Nothing here launches a kernel. */
#ifndef BERTH_API_EXPLAIN_H
#define BERTH_API_EXPLAIN_H

#include <berth/api/inventory.h>

/* A verdict on one image and one device. Later versions add fields at the end. */
typedef struct berth_candidate {
  const char *device;            /* An id; or a backend's name, if that backend offers no device. */
  const berth_image_info *image; /* Null if the kernel has none in a format that the device loads. */
  const char *verdict;           /* "fits", "rejected" or "unknown" */
  const char *code;              /* One word for programs, such as "target" or "limit"; see docs/selection.md. */
  const char *reason;            /* A sentence for people. */
  const struct berth_candidate *next_image; /* The device's next image in order of preference, or null. */
  /* If the choice is by predicted time: "measured", "sampled" or "guessed". Otherwise "", and the next two are 0. */
  const char *basis;
  double run_seconds;   /* What each such call would take there, with the transfers of its host arrays. */
  double setup_seconds; /* What the first would add: starting the driver, loading the image, moving buffers. */
} berth_candidate;

typedef struct berth_explanation {
  const char *chosen; /* A device id, or null if nothing can run the call. */
  size_t count;
  const berth_candidate *const *candidates; /* One per device, with its best image, in the order of choice. */
} berth_explanation;

/* With `args`, the call's sizes are checked against each device's limits too; the arrays may be null, as for
 * berth_get_extents. Without them (null, 0), the answer is the order of rank: where work goes that repays any start. */
BERTH_API berth_status berth_explain(berth_kernel *kernel, const berth_arg *args, size_t count,
                                     const berth_explanation **explanation);

/* Times a small part of the call on the CPU, as an automatic call of a new size does first, so that berth_explain need
 * not guess. This one does run the kernel, but changes no array. It does nothing if that time is known, or is not
 * needed. */
BERTH_API berth_status berth_calibrate(berth_kernel *kernel, const berth_arg *args, size_t count);

/* Call it before berth_close. Null does nothing. */
BERTH_API void berth_free_explanation(const berth_explanation *explanation);

/* BERTH_OK if the kernel has an image that fits the device with this id. Otherwise BERTH_ERROR_INCOMPATIBLE
 * or BERTH_ERROR_NOT_FOUND, with the reason. Asks that device's driver alone. */
BERTH_API berth_status berth_can_run(berth_kernel *kernel, const char *device);

#endif
