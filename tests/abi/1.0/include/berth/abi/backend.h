/* A backend: the thin translation from Berth to one driver API.
 *
 * Lifetimes nest. The host destroys events before their queue; memory and programs once the commands that
 * use them have completed, or their queue is destroyed; all of those before their context; and contexts
 * before their instance. Destruction cannot fail, and must work on a lost device. A function that fails
 * has created nothing.
 *
 * Any function may be called from any thread, at the same time as others, except that a queue together with
 * its events is used by one thread at a time. State belongs in the instance: a process may hold several. */
#ifndef BERTH_ABI_BACKEND_H
#define BERTH_ABI_BACKEND_H

#include <berth/abi/device.h>
#include <berth/abi/image.h>

typedef struct berth_instance berth_instance;
typedef struct berth_context berth_context;
typedef struct berth_queue berth_queue;
typedef struct berth_event berth_event;

enum {
  /* The API is bound to a thread: the host makes all of an instance's calls from one that it owns. Nothing else runs
   * there, so the backend may leave a context current. */
  BERTH_BACKEND_ONE_THREAD = 1
};

enum {
  BERTH_MEMORY_DEVICE = 0,
  BERTH_MEMORY_PINNED = 1 /* Host memory that the device copies to and from at full speed. */
};

#define BERTH_WAIT_FOREVER UINT64_MAX

typedef struct berth_instance_options {
  uint32_t struct_size;
  berth_log_sink log; /* Stays valid until destroy_instance returns. */
  void *log_user;
} berth_instance_options;

/* `setting` is lines of "NAME=value" for the environment, under which the API's loader sees only that driver. */
typedef void (*berth_driver_visitor)(void *user, const char *name, const char *setting);

typedef struct berth_backend {
  uint32_t struct_size;
  uint32_t flags;

  /* Starts the driver and lists its devices, but keeps no context. It makes one for a moment only if the API tells a
   * device's limits in no other way. With no device: ERROR_ABSENT. */
  berth_status (*create_instance)(const berth_instance_options *options, berth_instance **instance, berth_error *error);
  void (*destroy_instance)(berth_instance *instance);
  /* Null past the last device. The instance owns the result, which never changes. */
  const berth_device_info *(*device_at)(berth_instance *instance, uint32_t index);

  berth_status (*create_context)(berth_instance *instance, uint32_t device, berth_context **context,
                                 berth_error *error);
  void (*destroy_context)(berth_context *context);

  /* Compiles and loads, and launches nothing. ERROR_INCOMPATIBLE means that a retry would fail too. */
  berth_status (*load)(berth_context *context, const berth_image *image, berth_program **program,
                       berth_program_limits *limits, berth_error *error);
  void (*unload)(berth_program *program);

  /* Puts the launch on the queue, which is null on an in-place device. Sets error->ran if it fails. */
  berth_status (*launch)(berth_queue *queue, const berth_launch *launch, berth_error *error);

  /* The next eight may be null if every device works in place. */

  /* `size` is not 0. `*host` becomes the address of pinned memory, a multiple of 16, and null for device memory. */
  berth_status (*allocate)(berth_context *context, uint32_t kind, uint64_t size, berth_memory **memory, void **host,
                           berth_error *error);
  void (*release)(berth_memory *memory);

  /* A queue runs its commands in order, and each sees what the earlier ones wrote. It need not start them
   * before an event is recorded. Destroying it waits for those that have started. */
  berth_status (*create_queue)(berth_context *context, berth_queue **queue, berth_error *error);
  void (*destroy_queue)(berth_queue *queue);

  /* Puts a copy on the queue. `size` is not 0, the memories differ, and at most one is pinned. */
  berth_status (*copy)(berth_queue *queue, berth_memory *to, uint64_t to_offset, berth_memory *from,
                       uint64_t from_offset, uint64_t size, berth_error *error);

  /* Starts all that is on the queue, and gives an event that completes after it. */
  berth_status (*record_event)(berth_queue *queue, berth_event **event, berth_error *error);
  /* OK means that all commands before the event succeeded, and that the host sees what they wrote to
   * pinned memory. After ERROR_TIMEOUT the event may be waited for again. */
  berth_status (*wait)(berth_event *event, uint64_t timeout_ns, berth_error *error);
  void (*destroy_event)(berth_event *event);

  /* Each of the rest may be null. */

  /* Sets `*size` to the size of the program's compiled code (0 if there is none), and copies the code to
   * `bytes` if `capacity` is enough. */
  berth_status (*export_code)(berth_program *program, void *bytes, uint64_t capacity, uint64_t *size,
                              berth_error *error);
  /* Visits the installed drivers (ICDs) before it returns, and loads none of them. */
  berth_status (*list_drivers)(berth_driver_visitor visit, void *user, berth_error *error);
  /* The function table of an optional extension, named with its revision ("vendor.thing/1"), or null. The
   * instance owns it. The host works without any extension; import.h, native.h and record.h have those it knows. */
  const void *(*find_extension)(berth_instance *instance, const char *name);
} berth_backend;

#endif
