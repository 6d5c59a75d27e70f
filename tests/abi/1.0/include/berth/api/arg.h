/* The arguments of a call. */
#ifndef BERTH_API_ARG_H
#define BERTH_API_ARG_H

#include <berth/abi/types.h>
#include <string.h>

enum { BERTH_ARG_SCALAR = 1, BERTH_ARG_ARRAY = 2, BERTH_ARG_BUFFER = 3 };

typedef struct berth_buffer berth_buffer;

/* This layout is frozen. Make one with the functions below. */
typedef struct berth_arg {
  uint32_t kind;
  berth_type type;
  union {
    uint64_t bits; /* A scalar's, zero-extended. */
    void *data;
  } value;
  int64_t count; /* An array's elements. */
  int64_t reserved;
} berth_arg;

/* `count` is in elements, and may exceed what the kernel uses. An empty array may be null. The kernel
 * writes through `data` if its signature says `out` or `inout`. */
static inline berth_arg berth_array(const void *data, int64_t count, berth_type type) {
  berth_arg arg = {BERTH_ARG_ARRAY, type, {0}, count, 0};
  memcpy(&arg.value, &data, sizeof data);
  return arg;
}

/* A buffer (see buffer.h), in place of an array. */
static inline berth_arg berth_buffer_arg(const berth_buffer *buffer) {
  berth_arg arg = berth_array(buffer, 0, 0);
  arg.kind = BERTH_ARG_BUFFER;
  return arg;
}

/* A scalar of any type, from the bytes at `value`. */
static inline berth_arg berth_scalar(berth_type type, const void *value) {
  berth_arg arg = {BERTH_ARG_SCALAR, type, {0}, 0, 0};
  memcpy(&arg.value, value, berth_type_size(type) <= sizeof arg.value ? berth_type_size(type) : 0);
  return arg;
}

static inline berth_arg berth_i8(int8_t value) { return berth_scalar(BERTH_I8, &value); }
static inline berth_arg berth_i16(int16_t value) { return berth_scalar(BERTH_I16, &value); }
static inline berth_arg berth_i32(int32_t value) { return berth_scalar(BERTH_I32, &value); }
static inline berth_arg berth_i64(int64_t value) { return berth_scalar(BERTH_I64, &value); }
static inline berth_arg berth_u8(uint8_t value) { return berth_scalar(BERTH_U8, &value); }
static inline berth_arg berth_u16(uint16_t value) { return berth_scalar(BERTH_U16, &value); }
static inline berth_arg berth_u32(uint32_t value) { return berth_scalar(BERTH_U32, &value); }
static inline berth_arg berth_u64(uint64_t value) { return berth_scalar(BERTH_U64, &value); }
static inline berth_arg berth_f16_bits(uint16_t bits) { return berth_scalar(BERTH_F16, &bits); }
static inline berth_arg berth_f32(float value) { return berth_scalar(BERTH_F32, &value); }
static inline berth_arg berth_f64(double value) { return berth_scalar(BERTH_F64, &value); }

#endif
