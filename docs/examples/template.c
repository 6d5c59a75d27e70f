/* A whole backend in one file, to copy from. Its device is make-believe: its memory comes from malloc, its queue does
 * each command at once, and it runs the "cpu" images that every pack has. "Driver:" marks where a real API goes.
 *
 *   cc -shared -fPIC template.c $(pkg-config --cflags --libs berth-plugin) -o berth-template.so
 *   berth conform berth-template.so */
#include <berth/plugin.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The host reads this from the file, and loads the plugin only for a call that it could serve. */
BERTH_MANIFEST(manifest, {"name" : "template", "backend" : {"kinds" : ["software"], "formats" : ["cpu"]}});

enum { max_args = 64 };

/* The host never looks inside a handle, so these are ours to define. */
struct berth_instance {
  berth_device_info device;
  berth_log_sink log;
  void *log_user;
};
struct berth_context {
  berth_instance *instance;
};
struct berth_memory {
  char *bytes;
};
struct berth_program {
  berth_function function;
};
struct berth_queue {
  berth_context *context;
};
struct berth_event {
  berth_queue *queue;
};

static berth_status fail(berth_error *error, berth_status code, const char *message) {
  error->ran = 0;
  snprintf(error->message, sizeof error->message, "%s", message);
  error->remedy[0] = '\0';
  return code;
}

static berth_status out_of_memory(berth_error *error) {
  return fail(error, BERTH_ERROR_OUT_OF_MEMORY, "the process is out of memory");
}

/* Driver: start it and describe its devices. If it has none, fail with BERTH_ERROR_ABSENT. */
static berth_status create_instance(const berth_instance_options *options, berth_instance **instance,
                                    berth_error *error) {
  berth_instance *const made = calloc(1, sizeof *made); /* A limit that stays 0 is no limit. */
  if (made == NULL) return out_of_memory(error);
  made->log = options->log;
  made->log_user = options->log_user;
  made->device.struct_size = sizeof made->device;
  made->device.kind = BERTH_SOFTWARE;
  made->device.name = "The template's device";
  made->device.driver = "template 1.0";
  made->device.formats = "cpu";
  made->device.target = "x86-64";
  made->device.max_allocation_bytes = UINT64_C(1) << 30;
  *instance = made;
  return BERTH_OK;
}

static void destroy_instance(berth_instance *instance) { free(instance); }

static const berth_device_info *device_at(berth_instance *instance, uint32_t index) {
  return index == 0 ? &instance->device : NULL;
}

/* Driver: open the device. */
static berth_status create_context(berth_instance *instance, uint32_t device, berth_context **context,
                                   berth_error *error) {
  (void)device;
  if ((*context = malloc(sizeof **context)) == NULL) return out_of_memory(error);
  (*context)->instance = instance;
  instance->log(instance->log_user, BERTH_LOG_DEBUG, "template: opened its device"); /* A plugin never prints. */
  return BERTH_OK;
}

static void destroy_context(berth_context *context) { free(context); }

/* Driver: compile image->bytes, and find image->entry in the result. Copy whatever a launch will need, such as
 * image->group: the image is only borrowed. */
static berth_status load(berth_context *context, const berth_image *image, berth_program **program,
                         berth_program_limits *limits, berth_error *error) {
  (void)context;
  if (image->function == NULL) return fail(error, BERTH_ERROR_INCOMPATIBLE, "the image has no function");
  if (image->parameter_count > max_args) return fail(error, BERTH_ERROR_INCOMPATIBLE, "it has too many parameters");
  if ((*program = malloc(sizeof **program)) == NULL) return out_of_memory(error);
  (*program)->function = image->function;
  limits->max_group_threads = 0;
  return BERTH_OK;
}

static void unload(berth_program *program) { free(program); }

/* Driver: allocate on the device, or for BERTH_MEMORY_PINNED, host memory that the device can copy to and from. */
static berth_status allocate(berth_context *context, uint32_t kind, uint64_t size, berth_memory **memory, void **host,
                             berth_error *error) {
  if (size > context->instance->device.max_allocation_bytes)
    return fail(error, BERTH_ERROR_OUT_OF_MEMORY, "the device allocates at most 1 GiB at once");
  berth_memory *const made = malloc(sizeof *made);
  if (made == NULL) return out_of_memory(error);
  if ((made->bytes = malloc(size)) == NULL) {
    free(made); /* A function that fails has created nothing. */
    return out_of_memory(error);
  }
  *memory = made;
  *host = kind == BERTH_MEMORY_PINNED ? made->bytes : NULL;
  return BERTH_OK;
}

static void release(berth_memory *memory) {
  free(memory->bytes);
  free(memory);
}

/* Driver: make an in-order stream. */
static berth_status create_queue(berth_context *context, berth_queue **queue, berth_error *error) {
  if ((*queue = malloc(sizeof **queue)) == NULL) return out_of_memory(error);
  (*queue)->context = context;
  return BERTH_OK;
}

/* Driver: wait for the stream first, since the host may now release the memory that it uses. */
static void destroy_queue(berth_queue *queue) { free(queue); }

/* Driver: put the copy on the stream, and do not wait for it. */
static berth_status copy(berth_queue *queue, berth_memory *to, uint64_t to_offset, berth_memory *from,
                         uint64_t from_offset, uint64_t size, berth_error *error) {
  (void)queue, (void)error;
  memcpy(to->bytes + to_offset, from->bytes + from_offset, size);
  return BERTH_OK;
}

/* Driver: pass the arguments as <berth/abi/image.h> says for your format, and start launch->groups groups. A "cpu"
 * image takes the launch itself, with an address for each array. */
static berth_status launch(berth_queue *queue, const berth_launch *launch, berth_error *error) {
  (void)queue;
  berth_launch_arg args[max_args];
  for (uint32_t i = 0; i < launch->arg_count; ++i) {
    args[i] = launch->args[i];
    if (args[i].role == BERTH_SCALAR) continue;
    args[i].value.host = launch->args[i].value.memory->bytes + launch->args[i].offset;
    args[i].offset = 0;
  }
  berth_launch in_place = {.struct_size = sizeof in_place, .arg_count = launch->arg_count, .args = args};
  memcpy(in_place.begin, launch->begin, sizeof in_place.begin);
  memcpy(in_place.end, launch->end, sizeof in_place.end);
  return launch->program->function(&in_place, error);
}

/* Driver: submit all that is on the stream, with a fence after it. */
static berth_status record_event(berth_queue *queue, berth_event **event, berth_error *error) {
  if ((*event = malloc(sizeof **event)) == NULL) return out_of_memory(error);
  (*event)->queue = queue;
  return BERTH_OK;
}

/* Driver: wait for the fence. Fail with BERTH_ERROR_TIMEOUT if it is not reached in time, and with
 * BERTH_ERROR_DEVICE_LOST or BERTH_ERROR_KERNEL_FAULT if a command before it failed. */
static berth_status wait_for(berth_event *event, uint64_t timeout_ns, berth_error *error) {
  (void)event, (void)timeout_ns, (void)error;
  return BERTH_OK;
}

static void destroy_event(berth_event *event) { free(event); }

/* export_code, list_drivers and find_extension are optional. */
static const berth_backend backend = {
    .struct_size = sizeof backend,
    .create_instance = create_instance,
    .destroy_instance = destroy_instance,
    .device_at = device_at,
    .create_context = create_context,
    .destroy_context = destroy_context,
    .load = load,
    .unload = unload,
    .launch = launch,
    .allocate = allocate,
    .release = release,
    .create_queue = create_queue,
    .destroy_queue = destroy_queue,
    .copy = copy,
    .record_event = record_event,
    .wait = wait_for,
    .destroy_event = destroy_event,
};

BERTH_PLUGIN_EXPORT const berth_plugin_entry berth_plugin = {
    .struct_size = sizeof berth_plugin,
    .manifest = &manifest.header,
    .backend = &backend,
};
