/* A baseline is a library that does saxpy without Berth, for `berth bench` to time in turn with Berth itself. */
#ifndef BERTH_BASELINE_H
#define BERTH_BASELINE_H

#include <berth/abi/device.h>

#include <time.h>

enum { BASELINE_CHAIN_LENGTH = 100 };

typedef enum baseline_work {
  BASELINE_HOST_TO_HOST, /* From x and y, and back to y, with device memory that was allocated before. */
  BASELINE_NEW_BUFFER,   /* Allocate for x, fill it, launch, wait and free it. y is on the device. */
  BASELINE_LAUNCH,       /* One launch and wait, on data that is on the device. So are the rest. */
  BASELINE_CHAIN,        /* A chain of launches, and a wait. */
  BASELINE_ENQUEUE,      /* The same, but the wait is not timed. */
  BASELINE_GRAPH         /* The chain as the driver's own recording, and a wait. */
} baseline_work;

typedef struct baseline_job {
  baseline_work work;
  const berth_device_info *device;
  int64_t n;
  float a, *x, *y;
} baseline_job;

/* The mean seconds of `repeats` turns. 0 if it does not do that work on that device, and less if it failed. */
typedef double baseline_timer(const baseline_job *job, uint32_t repeats);
#define BASELINE_EXPORT __attribute__((visibility("default")))

static inline double baseline_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
