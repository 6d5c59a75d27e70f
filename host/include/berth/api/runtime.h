/* Opening a runtime, and finding a kernel in it. */
#ifndef BERTH_API_RUNTIME_H
#define BERTH_API_RUNTIME_H

#include <berth/abi/status.h>
#include <stddef.h>

#ifdef __cplusplus
#define BERTH_API extern "C" __attribute__((visibility("default")))
#else
#define BERTH_API __attribute__((visibility("default")))
#endif

typedef struct berth_runtime berth_runtime;
typedef struct berth_kernel berth_kernel;

/* Start from BERTH_OPTIONS_INIT. A field left null or 0 takes the value of its environment variable. */
typedef struct berth_options {
  uint32_t struct_size;
  uint32_t probe_timeout_ms; /* BERTH_PROBE_TIMEOUT_MS: how long a driver may take to answer. */
  const char *devices;       /* BERTH_DEVICES, such as "cuda,vulkan:1,cpu". "" is automatic. */
  const char *plugin_path;   /* BERTH_PLUGIN_PATH: folders, separated by colons, that are searched first. */
  berth_log_sink log;        /* Gets every level, and must not call Berth. Without one, see BERTH_LOG. */
  void *log_user;
  const char *isolate;    /* BERTH_ISOLATE: "1" runs every driver in a worker process, "0" none, "" as needed. */
  const char *cache_dir;  /* BERTH_CACHE_DIR: the folder for compiled code and timings, or "off". */
  const char *quarantine; /* BERTH_QUARANTINE: "KERNEL@FINGERPRINT,...", as `berth verify` suggests them. */
  const char *trace;      /* BERTH_TRACE: the file for a trace that Perfetto opens, or "" for none. */
  const char *local_rank; /* BERTH_LOCAL_RANK: such as "1" or "1/4", or "off". "" goes by the launcher. */
} berth_options;
#define BERTH_OPTIONS_INIT {sizeof(berth_options), 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL}

/* Reads the plugins' manifests, and starts no driver. `options` may be null. */
BERTH_API berth_status berth_open(const berth_options *options, berth_runtime **runtime);

/* Frees the runtime and all that it handed out. No call on it may be running. Null does nothing. */
BERTH_API void berth_close(berth_runtime *runtime);

/* Asks the drivers again, for a device that has appeared or come back: after a timeout, a resume or a slow boot. Ids
 * keep their meaning. Calls may be running meanwhile. */
BERTH_API berth_status berth_rescan(berth_runtime *runtime);

/* How many times a device has failed a call of this runtime's, which then went on to the next candidate. */
BERTH_API uint64_t berth_fallback_count(berth_runtime *runtime);

/* `name` may be the whole signature, which is then checked. The kernel is valid until berth_close, and is null
 * after a failure. */
BERTH_API berth_status berth_find_kernel(berth_runtime *runtime, const char *name, berth_kernel **kernel);

/* The message of this thread's latest failure, valid until its next one. Never null. */
BERTH_API const char *berth_last_error(void);

/* The library's version, such as "0.1.0". */
BERTH_API const char *berth_version(void);

#endif
