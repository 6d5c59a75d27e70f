/* The optional extension that lets a device use host memory that it did not allocate. */
#ifndef BERTH_ABI_IMPORT_H
#define BERTH_ABI_IMPORT_H

#include <berth/abi/backend.h>

#define BERTH_IMPORT_EXTENSION "berth.import/1"

typedef struct berth_import_extension {
  uint32_t struct_size;
  uint32_t reserved; /* 0 */

  /* Makes pinned memory of the `size` bytes at `host`, with no copy. Both are multiples of 16, and `size` is not 0.
   * `role` is BERTH_IN if nothing will write to them, and their pages may then be read-only; otherwise BERTH_INOUT.
   * They stay mapped until the backend's `release`, which leaves them as they are.
   * A backend may refuse any, with ERROR_INCOMPATIBLE; the host then copies. */
  berth_status (*import_memory)(berth_context *context, void *host, uint64_t size, berth_role role,
                                berth_memory **memory, berth_error *error);
} berth_import_extension;

#endif
