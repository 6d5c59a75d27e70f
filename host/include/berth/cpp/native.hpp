// Sharing memory, queues and tensors with the program's own GPU code. With no device, these mean the host.
#pragma once

#include <berth/api/dlpack.h>
#include <berth/api/native.h>
#include <berth/cpp/buffer.hpp>
#include <berth/cpp/queue.hpp>

#include <vector>

namespace berth {
inline namespace v1 {
namespace internal {

template <class Tensor> inline constexpr bool is_versioned = std::is_same_v<Tensor, DLManagedTensorVersioned>;

} // namespace internal

// `handle` is a pointer to T, or a cl_mem.
template <class T> Result<Buffer<T>> wrap_buffer(const Runtime &runtime, Text device, void *handle, size_t count) {
  berth_buffer *made = nullptr;
  return {Result<>(berth_wrap_buffer(runtime.get(), device, handle, type_of<T>, static_cast<int64_t>(count), &made)),
          Buffer<T>::adopt(runtime, made)};
}

inline Result<Queue> wrap_queue(const Runtime &runtime, Text device, void *handle) {
  berth_work_queue *made = nullptr;
  return {Result<>(berth_wrap_queue(runtime.get(), device, handle, &made)), Queue::adopt(runtime, made)};
}

// `Handle` is such as float *, cl_mem or cudaStream_t.
template <class Handle, class T> Result<Handle> share(Buffer<T> &buffer, Text device = {}) {
  void *handle = nullptr;
  return {Result<>(berth_share_buffer(buffer.get(), device, &handle)), static_cast<Handle>(handle)};
}
template <class Handle> Result<Handle> share(Queue &queue) {
  void *handle = nullptr;
  return {Result<>(berth_share_queue(queue.get(), &handle)), static_cast<Handle>(handle)};
}

// `Tensor` is DLManagedTensor or DLManagedTensorVersioned. One whose elements are not T is refused.
template <class T, class Tensor> Result<Buffer<T>> from_dlpack(const Runtime &runtime, Tensor *tensor) {
  if (tensor != nullptr &&
      (tensor->dl_tensor.dtype.code + 1U != type_of<T> >> 4 || tensor->dl_tensor.dtype.bits != 8 * sizeof(T)))
    return Failure(BERTH_ERROR_ARGUMENT, "the tensor's elements are not of the buffer's type");
  berth_buffer *made = nullptr;
  berth_status status = BERTH_OK;
  if constexpr (internal::is_versioned<Tensor>) status = berth_from_dlpack_versioned(runtime.get(), tensor, &made);
  else status = berth_from_dlpack(runtime.get(), tensor, &made);
  return {Result<>(status), Buffer<T>::adopt(runtime, made)};
}

// An empty shape is one dimension.
template <class Tensor, class T>
Result<Tensor *> to_dlpack(Buffer<T> &buffer, Text device = {}, const std::vector<int64_t> &shape = {}) {
  const int64_t *const sizes = shape.empty() ? nullptr : shape.data();
  Tensor *made = nullptr;
  berth_status status = BERTH_OK;
  if constexpr (internal::is_versioned<Tensor>)
    status = berth_to_dlpack_versioned(buffer.get(), device, sizes, shape.size(), &made);
  else status = berth_to_dlpack(buffer.get(), device, sizes, shape.size(), &made);
  return {Result<>(status), made};
}

} // namespace v1
} // namespace berth
