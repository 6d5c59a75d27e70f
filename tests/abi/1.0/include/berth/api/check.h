/* Whether the GPU code in any binary will run on a device. None of that code is run or given to a driver.
 * docs/check.md has the rules and the limits. */
#ifndef BERTH_API_CHECK_H
#define BERTH_API_CHECK_H

#include <berth/api/runtime.h>

/* Start from BERTH_CHECK_REQUEST_INIT. */
typedef struct berth_check_request {
  uint32_t struct_size;
  uint32_t reserved; /* 0 */

  /* What to check. Set one of the three. */
  const char *path;
  const void *address; /* Of a function or a static variable: the executable or library that holds it. */
  const void *bytes;   /* A file's content. */
  size_t size;

  /* What to judge it against. Set one of the three, or none to have the images listed. */
  berth_runtime *runtime; /* The GPUs that it allows. Only drivers that load the file's formats are asked. */
  const char *targets;    /* CUDA devices: "sm_86,sm_120". */
  const void *report;     /* What `berth devices --json` wrote. */
  size_t report_size;

  const char *driver;  /* With `targets`: the driver's CUDA version, "12.4". Null: new enough. */
  const char *devices; /* With `runtime` or `report`: only these, as in BERTH_DEVICES. */
} berth_check_request;
#define BERTH_CHECK_REQUEST_INIT {sizeof(berth_check_request), 0, NULL, NULL, NULL, 0, NULL, NULL, NULL, 0, NULL, NULL}

/* In all that follows, no string is null, and later versions add fields at the end. */

typedef struct berth_found_image {
  const char *format;      /* "cubin", "ptx", "spirv", "opencl-c", "lto-ir", "unknown", or a third party's. */
  const char *target;      /* "sm_90a", "spirv1.3" or "". */
  const char *version;     /* What sets the oldest driver that loads it: "PTX 8.4". "" if that is not known. */
  const char *features;    /* What it requires of a device, separated by spaces. */
  const char *compression; /* "lz4", "zstd", "unknown" or "". */
  uint64_t size;           /* In bytes, once decompressed. */
  size_t module;           /* An index into module_names. */
} berth_found_image;

typedef struct berth_module_verdict {
  const char *verdict; /* "fits", "rejected" or "unknown" */
  const char *code;    /* As in berth_candidate; or "empty", for a module that needs no image. */
  const char *reason;
  const char *remedy;
  const berth_found_image *image; /* The one that fits, or may. Null if there is none. */
  uint32_t compiles_ptx;          /* 1 if the driver must compile it when the program starts. */
} berth_module_verdict;

typedef struct berth_device_answer {
  const char *device; /* An id, or one of `targets`. */
  const char *name;
  const char *target;
  const char *answer; /* Which modules have an image that fits: "all", "some", "none" or "unknown". */
  const char *reason;
  const char *remedy;
  const char *oldest_driver;                  /* That loads the CUDA images that fit, as "12.4"; or "". */
  size_t compiled_count;                      /* How many modules have compiles_ptx. */
  const berth_module_verdict *const *modules; /* One for each of module_names. */
} berth_device_answer;

typedef struct berth_check_result {
  const char *kind;   /* "shared library" */
  const char *answer; /* For all the devices together; or "unjudged", if there are none. */
  const char *reason;
  const char *warning; /* About how the file was saved, or "". */
  size_t image_count;
  const berth_found_image *const *images;
  size_t module_count;
  const char *const *module_names; /* A kernel, an archive's member or a source file, where that is known; or "". */
  size_t device_count;
  const berth_device_answer *const *devices;
} berth_check_result;

/* BERTH_OK whatever the answer is. BERTH_ERROR_NOT_FOUND if the file cannot be read, BERTH_ERROR_ABSENT if it has no
 * GPU code, and BERTH_ERROR_INCOMPATIBLE if it is damaged, past a limit, or not CUDA code when `targets` is set.
 * The result refers to nothing in the request, and is null after a failure. */
BERTH_API berth_status berth_check(const berth_check_request *request, const berth_check_result **result);

/* Null does nothing. */
BERTH_API void berth_free_check_result(const berth_check_result *result);

/* The short form, for a program with GPU code of its own. BERTH_OK if the answer for the executable or library that
 * holds `address` is "all" or "unknown" on the device with this id. BERTH_ERROR_NO_DEVICE if the machine has no such
 * device for that code, BERTH_ERROR_INCOMPATIBLE with the reason and the remedy if the code will not run on it, or an
 * error of berth_check. */
BERTH_API berth_status berth_can_run_own_code(berth_runtime *runtime, const void *address, const char *device);

#endif
