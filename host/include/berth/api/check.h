/* Whether the GPU code in any binary will run on a device. None of that code is run or given to a driver. */
#ifndef BERTH_API_CHECK_H
#define BERTH_API_CHECK_H

#include <berth/api/runtime.h>

#endif
