/* Berth runs a compute kernel on whichever device of the machine can run it. C99.
 *
 * Every function may be called from any thread. One that returns a berth_status leaves the reason for a
 * failure in berth_last_error(). None prints, aborts or exits. */
#ifndef BERTH_H
#define BERTH_H

#include <berth/api/approve.h>
#include <berth/api/arg.h>
#include <berth/api/buffer.h>
#include <berth/api/check.h>
#include <berth/api/dlpack.h>
#include <berth/api/explain.h>
#include <berth/api/inventory.h>
#include <berth/api/native.h>
#include <berth/api/queue.h>
#include <berth/api/register.h>
#include <berth/api/run.h>
#include <berth/api/runtime.h>

#endif
