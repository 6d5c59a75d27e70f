/* An image as a backend loads it, and the calling convention that makes any plugin's image run on any
 * backend that accepts its format.
 *
 * Revision 1. An entry point takes, in this order:
 *   1. the signature's parameters;
 *   2. if the manifest says "takes_base": one i64 per axis of the kernel, the first item of group 0;
 *   3. if the manifest lists "assertions": an inout array of one u32, the status word. It starts at 0, and
 *      an item whose k-th assertion fails, counting from 1, raises it atomically to at least k.
 * The host appends 2 and 3, so a backend passes on what it is given.
 *
 * A group has `group` threads and covers `tile` items. On each axis, group g starts at item base + g * tile.
 * The last group may reach past the last item: the image guards its own tail.
 *
 * cubin, ptx, opencl-c: one parameter each. A scalar goes by value (an f16 as its 16 bits), an array as a
 *   pointer to global memory that is aligned to 16 bytes or more.
 * spirv: the k-th array is the storage buffer at set 0, binding k. The scalars are the push constants, in
 *   order. Each takes 4 bytes, zero-extended, or 8 if it is that wide, and is aligned to what it takes.
 * cpu, reference: a berth_function, which gets its range from the launch and so has no base. */
#ifndef BERTH_ABI_IMAGE_H
#define BERTH_ABI_IMAGE_H

#include <berth/abi/launch.h>

#define BERTH_CONVENTION 1

/* Places a scalar after `*end` bytes of SPIR-V push constants. Returns its offset, and advances `*end`. */
static inline uint32_t berth_place_scalar(berth_type type, uint32_t *end) {
  const uint32_t size = berth_type_size(type) == 8 ? 8 : 4;
  const uint32_t offset = (*end + size - 1) / size * size;
  *end = offset + size;
  return offset;
}

typedef struct berth_image {
  uint32_t struct_size;
  uint32_t convention;
  const char *format; /* One of the device's. The host has matched the image to the device. */
  const char *entry;
  const void *bytes; /* Aligned to 8, and followed by a NUL that `size` does not count. */
  uint64_t size;
  berth_function function;            /* In place of bytes, for machine code in a plugin; otherwise null. */
  const berth_launch_arg *parameters; /* The role and type of each argument that its launches will have. */
  uint32_t parameter_count;
  uint32_t group[3];
  /* What export_code gave for the same image, device and driver, or null. The host has checked that it is
   * intact. A backend that cannot use it compiles `bytes`. */
  const void *compiled;
  uint64_t compiled_size;
} berth_image;

/* What is known only once an image is loaded. The caller sets struct_size and zeroes the rest. */
typedef struct berth_program_limits {
  uint32_t struct_size;
  uint32_t max_group_threads; /* Its registers may allow fewer than the device does. 0: no limit of its own. */
} berth_program_limits;

#endif
