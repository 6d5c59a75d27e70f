/* Choosing a device for code that the program runs itself, such as a pipeline of Halide's or another library's kernel.
 */
#ifndef BERTH_API_APPROVE_H
#define BERTH_API_APPROVE_H

#include <berth/abi/device.h>
#include <berth/api/runtime.h>

/* One way to do the work. Start from BERTH_VARIANT_INIT. */
typedef struct berth_variant {
  uint32_t struct_size;
  uint32_t reserved;     /* 0 */
  const char *name;      /* What the reasons call it. */
  const char *devices;   /* A backend, such as "cuda", or one id. "cpu" is always there, with or without its plugin. */
  const char *format;    /* Of the code that it hands to the driver, such as "ptx". Null if there is none to check. */
  const char *target;    /* That code's target, such as "sm_75", or null. */
  const char *features;  /* What the device must have, separated by spaces, or null. */
  const char *ruled_out; /* The caller's own reason not to use it, such as an earlier failure, or null. */
} berth_variant;
#define BERTH_VARIANT_INIT {sizeof(berth_variant), 0, NULL, NULL, NULL, NULL, NULL, NULL}

/* Start from BERTH_APPROVAL_INIT. What it points to is valid until berth_close. */
typedef struct berth_approval {
  uint32_t struct_size;
  uint32_t variant; /* The position of the one to run. */
  const char *device;
  const berth_device_info *info; /* Null for the CPU. */
  uint32_t index;                /* The number in the device's id. */
  uint32_t twins;                /* How many devices with the same name and UUID its backend lists before it. */
  const char *reasons;           /* A line for each of the other variants, that says why it was not chosen. */
} berth_approval;
#define BERTH_APPROVAL_INIT {sizeof(berth_approval), 0, NULL, NULL, 0, 0, NULL}

/* Finds the first device, in the order of BERTH_DEVICES and of rank, that one of the variants fits and whose driver may
 * be loaded into this process. It asks no more drivers than it must, and loads none. If there is no such device, the
 * status is BERTH_ERROR_NO_DEVICE, and the message has the reasons. */
BERTH_API berth_status berth_approve(berth_runtime *runtime, const berth_variant *variants, size_t count,
                                     berth_approval *approval);

#endif
