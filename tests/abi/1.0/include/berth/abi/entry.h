/* The one symbol that a plugin exports: `const berth_plugin_entry berth_plugin`. */
#ifndef BERTH_ABI_ENTRY_H
#define BERTH_ABI_ENTRY_H

#include <berth/abi/backend.h>
#include <berth/abi/manifest.h>

/* All that it points to lives as long as the process: the host never unloads a plugin. A plugin that is
 * linked into a program gives its entry any name, and the program passes it to berth_register_plugin. */
typedef struct berth_plugin_entry {
  uint32_t struct_size;
  uint32_t function_count;
  const berth_manifest_header *manifest;
  const berth_backend *backend;    /* Null in a kernel pack. */
  const berth_function *functions; /* What the "function" of a manifest's image indexes. Null if none. */
} berth_plugin_entry;

/* Goes before the definition of berth_plugin. */
#ifdef __cplusplus
#define BERTH_PLUGIN_EXPORT extern "C" __attribute__((visibility("default")))
#else
#define BERTH_PLUGIN_EXPORT __attribute__((visibility("default")))
#endif

#endif
