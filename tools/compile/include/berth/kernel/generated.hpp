// What the CPU code that berth-compile generates stands on.
#pragma once

#include <berth/abi/launch.h>
#include <berth/kernel/half.hpp>

namespace berth {

template <class T> inline T scalar(const berth_launch_arg &arg) {
  T value;
  __builtin_memcpy(&value, arg.value.bytes, sizeof value);
  return value;
}

inline int32_t clamp_offset(int64_t position, int64_t start, int32_t least, int32_t most) {
  return position <= start + least ? least : position >= start + most ? most : static_cast<int32_t>(position - start);
}

// An array of this size is taken to be in memory, and not in the cache.
constexpr uint64_t stream_bytes = 16 << 20;

// Asks for what lies two pages beyond `count` elements from array[index]. A prefetch cannot fault.
template <unsigned count, class T> inline void prefetch(const T *array, int64_t index) {
  const uintptr_t ahead = reinterpret_cast<uintptr_t>(array) + static_cast<uintptr_t>(index) * sizeof(T) + 8192;
#pragma GCC unroll 8
  for (unsigned offset = 0; offset < count * sizeof(T); offset += 64)
    __builtin_prefetch(reinterpret_cast<const void *>(ahead + offset));
}

// How many elements there are from `address` to the start of a cache line.
template <class T> inline int64_t before_line(const T *address) {
  return static_cast<int64_t>(-reinterpret_cast<uintptr_t>(address) % 64 / sizeof(T));
}

#if defined(__x86_64__)
// A line's stores are one statement: with other work between them, a stencil on Zen 2 takes twice as long.
inline void stream_line(void *to, const void *from) {
#if defined(__AVX__)
  typedef long long Vector __attribute__((vector_size(32), may_alias));
  Vector *const line = static_cast<Vector *>(to);
  const Vector *const parts = static_cast<const Vector *>(from);
  __asm__("vmovntdq %2, %0; vmovntdq %3, %1" : "=m"(line[0]), "=m"(line[1]) : "v"(parts[0]), "v"(parts[1]));
#else
  typedef long long Vector __attribute__((vector_size(16), may_alias));
  Vector *const line = static_cast<Vector *>(to);
  const Vector *const parts = static_cast<const Vector *>(from);
  __asm__("movntdq %4, %0; movntdq %5, %1; movntdq %6, %2; movntdq %7, %3"
          : "=m"(line[0]), "=m"(line[1]), "=m"(line[2]), "=m"(line[3])
          : "x"(parts[0]), "x"(parts[1]), "x"(parts[2]), "x"(parts[3]));
#endif
}
// Streamed stores are not ordered with later ones, such as that which tells another thread that the work is done.
inline void end_streams() { __asm__ volatile("sfence" ::: "memory"); }
#else
inline void stream_line(void *to, const void *from) { __builtin_memcpy(to, from, 64); }
inline void end_streams() {}
#endif

// Replaces *address by change(*address), atomically, and returns the old value.
template <class T, class Change> inline T atomic_update(T *address, Change change) {
  T old;
  __atomic_load(address, &old, __ATOMIC_RELAXED);
  for (T next = change(old);
       !__atomic_compare_exchange(address, &old, &next, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED);)
    next = change(old);
  return old;
}

} // namespace berth
