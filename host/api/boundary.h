// What every function of the C API does first: turn handles into objects, and exceptions into codes.
#pragma once

#include "runtime/runtime.h"

namespace berth::api {

void set_last_error(const char *message, const char *remedy) noexcept;

template <class Body> berth_status guarded(Body &&body) noexcept {
  return guard(body,
               [](berth_status, const char *message, const char *remedy, bool) { set_last_error(message, remedy); });
}

// For the functions that answer with a pointer. Null after a failure.
template <class Body> auto guarded_pointer(Body &&body) noexcept {
  decltype(body()) result = nullptr;
  guarded([&] { result = body(); });
  return result;
}

[[noreturn]] void refuse_null(const char *name);

template <class T> T *required(T *pointer, const char *name) {
  if (pointer == nullptr) refuse_null(name);
  return pointer;
}

// A struct of the caller's that starts with struct_size.
template <class T> T read_struct(const T *given, const char *name) {
  if (required(given, name)->struct_size < 2 * sizeof(uint32_t))
    throw Error(BERTH_ERROR_ARGUMENT, concat(name, ".struct_size is not set"), "start from its BERTH_..._INIT");
  return read_sized(given);
}

// A null handle usually comes from a failure that went unchecked, so this one's message keeps that one's.
[[noreturn]] void refuse_null_handle(const char *name);

template <class Object, class Handle> Object &object_of(Handle *handle, const char *name) {
  if (handle == nullptr) refuse_null_handle(name);
  return *reinterpret_cast<Object *>(handle);
}

inline Runtime &object(berth_runtime *runtime) { return object_of<Runtime>(runtime, "runtime"); }
inline Kernel &object(berth_kernel *kernel) { return object_of<Kernel>(kernel, "kernel"); }
inline const Kernel &object(const berth_kernel *kernel) { return object_of<const Kernel>(kernel, "kernel"); }
inline berth_kernel *handle(Kernel *kernel) { return reinterpret_cast<berth_kernel *>(kernel); }

// Text that one thread's calls hand to the program. It has no destructor to run, so it still works in a
// static or thread-local destructor of the program's, and holds no library in memory.
class ThreadText {
public:
  ThreadText() noexcept;
  const char *get() const noexcept;
  const char *set(std::initializer_list<std::string_view> parts) const noexcept;

private:
  pthread_key_t key_{};
  bool has_key_;
};

} // namespace berth::api
