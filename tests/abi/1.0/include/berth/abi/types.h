/* The types of scalars and of array elements. */
#ifndef BERTH_ABI_TYPES_H
#define BERTH_ABI_TYPES_H

#include <stdint.h>

/* The low four bits are the size in bytes; the next ones say signed (1), unsigned (2) or float (3). */
typedef uint32_t berth_type;
enum {
  BERTH_I8 = 0x11,
  BERTH_I16 = 0x12,
  BERTH_I32 = 0x14,
  BERTH_I64 = 0x18,
  BERTH_U8 = 0x21,
  BERTH_U16 = 0x22,
  BERTH_U32 = 0x24,
  BERTH_U64 = 0x28,
  BERTH_F16 = 0x32,
  BERTH_F32 = 0x34,
  BERTH_F64 = 0x38
};

static inline uint32_t berth_type_size(berth_type type) { return type & 0xFU; }

/* What a kernel does with one of its parameters. */
typedef uint32_t berth_role;
enum {
  BERTH_SCALAR = 0,
  BERTH_IN = 1,   /* An array that is only read. */
  BERTH_OUT = 2,  /* An array that is wholly written, so its old content is never uploaded. */
  BERTH_INOUT = 3 /* An array that is read and written. */
};

#endif
