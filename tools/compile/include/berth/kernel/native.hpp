// For a native C++ image. Its function takes the signature's parameters, then a berth::Range, and then, if it is
// declared with `asserts`, a berth::Status:
//   void saxpy(int64_t n, float a, const float *x, float *y, berth::Range items)
// An array may be taken as a pointer, or as a berth::Array, which checks every index. An f16 is a uint16_t.
#pragma once

#include <berth/kernel/generated.hpp>
#include <berth/sdk/error.hpp>

#include <concepts>

namespace berth {

// The items to run. Other threads may be running other ranges of the same call.
struct Range {
  int64_t begin[3], end[3];
};

class Status {
public:
  explicit Status(const berth_launch_arg &arg) : word_(static_cast<uint32_t *>(arg.value.host)) {}
  // Reports that the kernel's assertion with this number, counting from 1, has failed.
  void fail(uint32_t number) const {
    atomic_update(word_, [number](uint32_t old) { return old > number ? old : number; });
  }

private:
  uint32_t *word_;
};

[[noreturn]] inline void kernel_fault(const std::string &message) {
  Error error(BERTH_ERROR_KERNEL_FAULT, message);
  error.ran = true;
  throw Error(error);
}

template <class T> class Array {
public:
  Array(const berth_launch_arg &arg, const char *name)
      : data_(static_cast<T *>(arg.value.host)), size_(static_cast<int64_t>(arg.size / sizeof(T))), name_(name) {}

  template <class Index> T &operator[](Index index) const {
    if (static_cast<uint64_t>(index) >= static_cast<uint64_t>(size_))
      kernel_fault(concat(name_, "[", index, "] is outside its extent, ", size_));
    return data_[index];
  }
  int64_t size() const { return size_; }
  operator T *() const { return data_; }

private:
  T *data_;
  int64_t size_;
  const char *name_;
};

// Converts to T and to nothing else, so that a function whose parameters disagree with the signature does not compile.
template <class T> struct Exactly {
  template <std::same_as<T> U> operator U() const { return value; }
  T value;
};

} // namespace berth
