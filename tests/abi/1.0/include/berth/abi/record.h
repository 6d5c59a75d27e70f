/* The optional extension that prepares a list of launches once, so that running them again costs less. Without it the
 * host launches them one by one.
 *
 * A recording belongs to its queue: one thread at a time uses them, and it is destroyed first. */
#ifndef BERTH_ABI_RECORD_H
#define BERTH_ABI_RECORD_H

#include <berth/abi/backend.h>

#define BERTH_RECORD_EXTENSION "berth.record/1"

typedef struct berth_recording berth_recording;

typedef struct berth_record_extension {
  uint32_t struct_size;
  uint32_t reserved; /* 0 */

  berth_status (*create_recording)(berth_queue *queue, berth_recording **recording, berth_error *error);
  /* Replays that are on the queue still run. The memory that it names may have been released. */
  void (*destroy_recording)(berth_recording *recording);

  /* Before the first replay, an `index` equal to the count of launches so far adds one. At any time, a lower one
   * replaces that launch with one that differs only in its scalars, for the replays after this call. Runs nothing. */
  berth_status (*set_launch)(berth_recording *recording, uint32_t index, const berth_launch *launch,
                             berth_error *error);

  /* Puts the launches, of which there is at least one, on the queue as `launch` would. Sets error->ran if it fails. */
  berth_status (*replay)(berth_recording *recording, berth_error *error);
} berth_record_extension;

#endif
