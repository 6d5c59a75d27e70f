/* What a plugin says about itself in its file, so that the host can read it without running any code.
 *
 * A manifest fills the ELF section ".berth.manifest": this header, then JSON text, then the payload that
 * holds the images' bytes. It has no pointers. docs/plugins.md lists the JSON keys. */
#ifndef BERTH_ABI_MANIFEST_H
#define BERTH_ABI_MANIFEST_H

#include <stdint.h>

/* The major versions of host and plugin must be equal. Minor versions only add. */
#define BERTH_ABI_MAJOR 1
#define BERTH_ABI_MINOR 0

#define BERTH_MANIFEST_SECTION ".berth.manifest"
#define BERTH_MANIFEST_MAGIC UINT64_C(0x1A0A0D4854524542) /* "BERTH\r\n\x1a" in little-endian order */

/* This layout is frozen, in every major version, so that any host can name any plugin's version. */
typedef struct berth_manifest_header {
  uint64_t magic;
  uint16_t abi_major;
  uint16_t abi_minor;
  uint32_t text_size;    /* The JSON follows the header. It may be padded with NUL bytes. */
  uint64_t payload_size; /* The payload follows the JSON. */
} berth_manifest_header;

/* Defines `variable` as a manifest with no payload, from JSON written in place:
 *   BERTH_MANIFEST(manifest, {"name": "mine", "backend": {"kinds": ["cpu"], "formats": ["mine"]}});
 * berth-compile writes manifests that hold images. */
#define BERTH_MANIFEST(variable, ...)                                          \
  __attribute__((used, section(BERTH_MANIFEST_SECTION))) static const struct { \
    berth_manifest_header header;                                              \
    char text[sizeof(#__VA_ARGS__)];                                           \
  } variable = {{BERTH_MANIFEST_MAGIC, BERTH_ABI_MAJOR, BERTH_ABI_MINOR, sizeof(#__VA_ARGS__), 0}, #__VA_ARGS__}

#endif
