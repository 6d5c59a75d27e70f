/* Has Halide see only the device that Berth approved. Halide cannot be told an OpenCL platform
 * whose name is part of another's, but it looks each driver function up through a hook. So those that list devices
 * are wrapped here. The few types that this takes are spelt out, so that no SDK is needed. */
#ifndef BERTH_HALIDE_DRIVERS_H
#define BERTH_HALIDE_DRIVERS_H

#include <berth/halide/state.h>

enum { BERTH_HALIDE_MAX_DEVICES_ = 64 };
typedef void (*berth_halide_function_)(void);

/* The drivers' own functions. Handles are pointers, and results are 0 for success. */
typedef struct berth_halide_driver_state_ {
  int (*cuDeviceGet)(int *device, int ordinal);
  int (*clGetPlatformIDs)(uint32_t room, void **platforms, uint32_t *count);
  int (*clGetDeviceIDs)(void *platform, uint64_t type, uint32_t room, void **devices, uint32_t *count);
  int (*clGetDeviceInfo)(void *device, uint32_t which, size_t room, void *value, size_t *size);
} berth_halide_driver_state_;
BERTH_HALIDE_SHARED_ berth_halide_driver_state_ berth_halide_driver_; /* NOLINT(misc-definitions-in-headers) */

/* Whether this is the API's approved device. `twins` counts the like ones that have been passed. */
static inline int berth_halide_is_approved_(int api, const char *name, const uint8_t *uuid, uint32_t *twins) {
  const berth_approval *const bound = &berth_halide_process_.apis[api].bound;
  return strcmp(name, bound->info->name) == 0 &&
         (bound->info->uuid == NULL || memcmp(uuid, bound->info->uuid, 16) == 0) && (*twins)++ == bound->twins;
}

/* Answers a request for a list with one handle. */
static inline int berth_halide_list_one_(void *handle, void **list, uint32_t *count) {
  if (list != NULL) list[0] = handle;
  if (count != NULL) *count = 1;
  return 0;
}

static inline int berth_halide_cuda_device_(int *device, int ordinal) {
  (void)ordinal;
  return berth_halide_driver_.cuDeviceGet(device, (int)berth_halide_process_.apis[BERTH_HALIDE_CUDA_].bound.index);
}

/* Lists the approved device, or its platform. */
static inline int berth_halide_opencl_list_(int wants_platform, void **list, uint32_t *count) {
  enum { device_name = 0x102B, device_uuid = 0x106A, device_not_found = -1 };
  const uint64_t all_types = UINT32_MAX;
  void *platforms[BERTH_HALIDE_MAX_DEVICES_], *devices[BERTH_HALIDE_MAX_DEVICES_];
  uint32_t platform_count = 0, twins = 0;
  const int result = berth_halide_driver_.clGetPlatformIDs(BERTH_HALIDE_MAX_DEVICES_, platforms, &platform_count);
  if (result != 0) return result;
  for (uint32_t p = 0; p < platform_count && p < BERTH_HALIDE_MAX_DEVICES_; ++p) {
    uint32_t device_count = 0;
    if (berth_halide_driver_.clGetDeviceIDs(platforms[p], all_types, BERTH_HALIDE_MAX_DEVICES_, devices,
                                            &device_count) != 0)
      continue;
    for (uint32_t d = 0; d < device_count && d < BERTH_HALIDE_MAX_DEVICES_; ++d) {
      char name[1024] = "";
      uint8_t uuid[16] = {0};
      berth_halide_driver_.clGetDeviceInfo(devices[d], device_name, sizeof name - 1, name, NULL);
      if (berth_halide_process_.apis[BERTH_HALIDE_OPENCL_].bound.info->uuid != NULL)
        berth_halide_driver_.clGetDeviceInfo(devices[d], device_uuid, sizeof uuid, uuid, NULL);
      if (berth_halide_is_approved_(BERTH_HALIDE_OPENCL_, name, uuid, &twins))
        return berth_halide_list_one_(wants_platform ? platforms[p] : devices[d], list, count);
    }
  }
  return device_not_found;
}

static inline int berth_halide_opencl_platforms_(uint32_t room, void **platforms, uint32_t *count) {
  (void)room;
  return berth_halide_opencl_list_(1, platforms, count);
}

static inline int berth_halide_opencl_devices_(void *platform, uint64_t type, uint32_t room, void **devices,
                                               uint32_t *count) {
  (void)platform, (void)type, (void)room;
  return berth_halide_opencl_list_(0, devices, count);
}

static inline void *berth_halide_get_symbol_(void *library, const char *name) {
  const struct {
    int api;
    const char *name;
    void *real;
    berth_halide_function_ wrapper;
  } wanted[] = {{BERTH_HALIDE_CUDA_, "cuDeviceGet", &berth_halide_driver_.cuDeviceGet,
                 (berth_halide_function_)berth_halide_cuda_device_},
                {BERTH_HALIDE_OPENCL_, "clGetPlatformIDs", &berth_halide_driver_.clGetPlatformIDs,
                 (berth_halide_function_)berth_halide_opencl_platforms_},
                {BERTH_HALIDE_OPENCL_, "clGetDeviceIDs", &berth_halide_driver_.clGetDeviceIDs,
                 (berth_halide_function_)berth_halide_opencl_devices_},
                {BERTH_HALIDE_OPENCL_, "clGetDeviceInfo", &berth_halide_driver_.clGetDeviceInfo, NULL}};
  void *symbol = berth_halide_process_.next_get_symbol(library, name);
  for (size_t i = 0; symbol != NULL && i < sizeof wanted / sizeof wanted[0]; ++i) {
    if (strcmp(name, wanted[i].name) != 0 || berth_halide_process_.apis[wanted[i].api].bound.info == NULL) continue;
    memcpy(wanted[i].real, &symbol, sizeof symbol);
    /* NOLINTNEXTLINE(bugprone-bitwise-pointer-cast): ISO C has no cast from a function to an object. */
    if (wanted[i].wrapper != NULL) memcpy(&symbol, &wanted[i].wrapper, sizeof symbol);
  }
  return symbol;
}

/* Halide asks for the names without a version, which a machine may lack, or have only as a toolkit's stub. */
static inline void *berth_halide_load_library_(const char *name) {
  return berth_halide_process_.next_load_library(strcmp(name, "libcuda.so") == 0     ? "libcuda.so.1"
                                                 : strcmp(name, "libOpenCL.so") == 0 ? "libOpenCL.so.1"
                                                                                     : name);
}

#endif
