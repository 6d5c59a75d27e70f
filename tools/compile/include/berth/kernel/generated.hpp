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

// Replaces *address by change(*address), atomically, and returns the old value.
template <class T, class Change> inline T atomic_update(T *address, Change change) {
  T old;
  __atomic_load(address, &old, __ATOMIC_RELAXED);
  for (T next = change(old); !__atomic_compare_exchange(address, &old, &next, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED);)
    next = change(old);
  return old;
}

} // namespace berth
