/* What the benchmark of the interfaces times: each feature of Berth, done in each way on the same objects. */
#ifndef BERTH_SCENE_H
#define BERTH_SCENE_H

#include <berth/typed.h>

enum { CHAIN_LENGTH = 16 };

/* How much of a scene is set up. Each has all that those before it have, but the last two are
 * STAGE_ALL with its buffers and its queue shared, and with a trace. */
typedef enum scene_stage {
  STAGE_RUNTIME,
  STAGE_KERNEL,
  STAGE_ARRAYS,
  STAGE_ALL,
  STAGE_SHARED,
  STAGE_TRACED
} scene_stage;

typedef struct scene {
  const char *device, *file, *trace;
  int64_t n;

  berth_runtime *runtime;
  berth_kernel *saxpy;
  float *x, *y, *pinned_x, *pinned_y;
  berth_buffer *buffer_x, *buffer_y;
  berth_work_queue *queue;
  berth_sequence *chain;
  void *handle_x; /* Of buffer_x, once that is shared. */
  void *owners;   /* The same objects in C++. */
} scene;

/* The first four fields are set before, and the rest are 0. */
BERTH_EXTERN berth_status open_scene(scene *s, scene_stage stage);
BERTH_EXTERN void close_scene(scene *s);
/* These hand the objects of a whole scene to C++, and destroy them there before the scene is closed. */
BERTH_EXTERN void adopt_scene(scene *s);
BERTH_EXTERN void drop_scene(scene *s);

/* Does a feature once. */
typedef berth_status job(const scene *s);
typedef struct feature_jobs {
  const char *feature;
  job *by_hand, *generated; /* The second is null if no generated function takes part. */
} feature_jobs;

/* Each ends with a null feature. */
BERTH_EXTERN const feature_jobs c_jobs[], cpp_jobs[];

#endif
