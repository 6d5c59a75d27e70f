/* The optional extension through which a program and Berth use each other's memory and queues.
 *
 * A handle is the API's own, as a pointer: a CUdeviceptr or a CUstream, a cl_mem or a cl_command_queue. The program's
 * stay valid until the host has destroyed what it made of them, and destroying that leaves them as they were. A
 * function that cannot use one of the program's fails with ERROR_ARGUMENT. */
#ifndef BERTH_ABI_NATIVE_H
#define BERTH_ABI_NATIVE_H

#include <berth/abi/backend.h>

#define BERTH_NATIVE_EXTENSION "berth.native/1"

enum { BERTH_NATIVE_MEMORY = 0, BERTH_NATIVE_QUEUE = 1 };

#define BERTH_ANY_DEVICE UINT32_MAX

typedef struct berth_native_extension {
  uint32_t struct_size;
  uint32_t has_addresses; /* 1 if the handle of memory is its address, to which an offset may be added. */

  /* Finds the index of the device that a handle of that kind belongs to, or BERTH_ANY_DEVICE if it does not tell; and
   * the API's context, or null if it works in any that create_context makes. A null handle is refused unless the API
   * gives it a meaning. */
  berth_status (*locate)(berth_instance *instance, uint32_t kind, void *handle, uint32_t *device, void **native_context,
                         berth_error *error);

  /* `size` is not 0. A launch's size is still rounded up to 16, and may then reach past it. `*role` becomes BERTH_IN
   * if kernels must not write to it, and otherwise BERTH_INOUT. */
  berth_status (*wrap_memory)(berth_context *context, void *handle, uint64_t size, berth_memory **memory,
                              berth_role *role, berth_error *error);
  /* A command is on the program's queue when the function that adds it returns, and an event also comes after the
   * program's own commands. */
  berth_status (*wrap_queue)(berth_context *context, void *handle, berth_queue **queue, berth_error *error);

  /* The handles of device memory from `allocate`, and of a queue from create_queue, which still own them. */
  berth_status (*memory_handle)(berth_memory *memory, void **handle, berth_error *error);
  berth_status (*queue_handle)(berth_queue *queue, void **handle, berth_error *error);

  /* The next two may be null if `locate` never gives a context. The first is create_context within the program's. */
  berth_status (*join_context)(berth_instance *instance, uint32_t device, void *native_context, berth_context **context,
                               berth_error *error);
  berth_status (*context_handle)(berth_context *context, void **native_context, berth_error *error);

  /* Waits for all the work in the context, the program's own too. Null if the API has no way to. */
  berth_status (*await_context)(berth_context *context, berth_error *error);
} berth_native_extension;

#endif
