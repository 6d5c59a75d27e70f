// Calls that are recorded once, and replayed by a queue.
#pragma once

#include <berth/cpp/kernel.hpp>

namespace berth {
inline namespace v1 {

class Sequence : public Owner<berth_sequence, berth_free_sequence> {
public:
  Sequence() = default;

  static Result<Sequence> create(const Runtime &runtime) {
    berth_sequence *made = nullptr;
    return {Result<>(berth_create_sequence(runtime.get(), &made)), adopt(runtime, made)};
  }
  static Sequence adopt(const Runtime &runtime, berth_sequence *handle) { return {runtime, handle}; }

  // It keeps the buffers alive. Other arrays must be there at each replay.
  template <class... Declared, class... Args> Result<> record(const TypedKernel<Declared...> &kernel, Args &&...args) {
    internal::refuse_temporaries<Args...>();
    return kernel.pass([&](auto... list) { return berth_record(get(), kernel.get(), list...); }, args...);
  }
  // `value` must be of the parameter's own type.
  template <class Scalar> Result<> set_scalar(size_t call, size_t position, const Scalar &value) {
    return Result<>(berth_set_scalar(get(), call, position, internal::to_arg(value)));
  }

private:
  using Owner::Owner;
};

} // namespace v1
} // namespace berth
