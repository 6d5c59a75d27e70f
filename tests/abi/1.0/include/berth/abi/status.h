/* How calls report failure, in the plugin ABI and in the public API alike. */
#ifndef BERTH_ABI_STATUS_H
#define BERTH_ABI_STATUS_H

#include <stdint.h>

typedef int32_t berth_status;
enum {
  BERTH_OK = 0,
  BERTH_ERROR_ARGUMENT = 1,      /* The caller passed something invalid. */
  BERTH_ERROR_NOT_FOUND = 2,     /* No kernel or device has that name. */
  BERTH_ERROR_ABSENT = 3,        /* No driver, or no device. A normal state. */
  BERTH_ERROR_INCOMPATIBLE = 4,  /* This image will never run on this device. */
  BERTH_ERROR_OUT_OF_MEMORY = 5, /* The device stays usable. */
  BERTH_ERROR_ASSERTION = 6,     /* An assertion in the kernel failed. The device stays usable. */
  BERTH_ERROR_KERNEL_FAULT = 7,  /* The kernel made an illegal access. */
  BERTH_ERROR_DEVICE_LOST = 8,   /* The context is beyond use, and its memory is gone. */
  BERTH_ERROR_TIMEOUT = 9,       /* The deadline passed first. */
  BERTH_ERROR_DRIVER = 10,       /* Any other failure of a driver or a plugin. */
  BERTH_ERROR_NO_DEVICE = 11,    /* No allowed device could run the call. */
  BERTH_ERROR_DATA_LOST = 12     /* A buffer's content is gone, with a device or a call that failed. */
};

/* The detail of a failure. The caller owns it; the callee fills it only when it fails. */
typedef struct berth_error {
  uint32_t struct_size;
  uint32_t ran;       /* After a failed launch: 0 only if no item can have run. */
  char message[2048]; /* The thing and the cause. */
  char remedy[256];   /* What the user can do about it. May be empty. */
} berth_error;

enum { BERTH_LOG_ERROR = 1, BERTH_LOG_WARNING = 2, BERTH_LOG_INFO = 3, BERTH_LOG_DEBUG = 4 };

/* Takes one line of log, without a newline. May be called from any thread. */
typedef void (*berth_log_sink)(void *user, uint32_t level, const char *message);

#endif
