// Finding a kernel, and calling it.
#pragma once

#include <berth/cpp/explanation.hpp>
#include <berth/cpp/parameters.hpp>

namespace berth {
inline namespace v1 {

// A kernel whose parameters the program declares, so that a wrong call does not compile:
//   TypedKernel<int64_t, float, const float *, float *>
// It may be copied, and keeps its runtime open.
template <class... Declared> class TypedKernel {
public:
  TypedKernel() = default; // Empty, as after a move.

  // BERTH_ERROR_INCOMPATIBLE if the kernel's parameters are not those declared.
  static Result<TypedKernel> find(const Runtime &runtime, Text name) {
    berth_kernel *found = nullptr;
    if (const Result<> status(berth_find_kernel(runtime.get(), name, &found)); !status) return status.error();
    return adopt(runtime, found);
  }
  // Registers a pack that is linked in first.
  static Result<TypedKernel> find(const Runtime &runtime, const berth_plugin_entry *pack, Text name) {
    if (const Result<> status(berth_register_plugin(runtime.get(), pack)); !status) return status.error();
    return find(runtime, name);
  }
  static Result<TypedKernel> adopt(const Runtime &runtime, berth_kernel *handle) {
    if (!runtime || handle == nullptr) return Failure(BERTH_ERROR_ARGUMENT, "the runtime or the kernel is null");
    TypedKernel kernel;
    if (const Result<> status = kernel.parameters_.read(handle); !status) return status.error();
    kernel.runtime_ = runtime;
    kernel.handle_ = handle;
    return kernel;
  }

  berth_kernel *get() const noexcept { return runtime_ ? handle_ : nullptr; }
  const Runtime &runtime() const noexcept { return runtime_; }
  explicit operator bool() const noexcept { return get() != nullptr; }

  // Null if it is empty.
  const berth_kernel_info *info() const { return berth_describe_kernel(get()); }
  auto parameters() const { return List<TypedKernel, berth_parameter_at>(*this); }
  auto images() const { return List<TypedKernel, berth_image_at>(*this); }

  // Runs it.
  template <class... Args> Result<> operator()(Args &&...args) const {
    return pass([&](auto... list) { return berth_run(get(), list..., nullptr); }, args...);
  }
  // Runs it, and says where. The outcome is there after a failure too.
  template <class... Args> Result<berth_outcome> run(Args &&...args) const {
    berth_outcome outcome = no_outcome;
    return {pass([&](auto... list) { return berth_run(get(), list..., &outcome); }, args...), outcome};
  }
  template <class... Args> Result<berth_outcome> run_on(const berth_placement &placement, Args &&...args) const {
    berth_outcome outcome = no_outcome;
    return {pass([&](auto... list) { return berth_run_on(get(), &placement, list..., &outcome); }, args...), outcome};
  }
  template <class... Args> Result<berth_outcome> run_on(Text device, Args &&...args) const {
    berth_placement placement = BERTH_PLACEMENT_INIT;
    placement.device = device;
    return run_on(placement, args...);
  }
  // The mean seconds of a launch.
  template <class... Args>
  Result<double> time(const berth_placement &placement, uint32_t repeats, Args &&...args) const {
    double seconds = 0;
    const auto call = [&](auto... list) { return berth_time_kernel(get(), &placement, list..., repeats, &seconds); };
    return {pass(call, args...), seconds};
  }

  // These write no array, and only `calibrate` reads one.
  Result<> can_run(Text device) const { return Result<>(berth_can_run(get(), device)); }
  Result<Explanation> explain() const {
    const berth_explanation *made = nullptr;
    return {Result<>(berth_explain(get(), nullptr, 0, &made)), Explanation::adopt(runtime_, made)};
  }
  template <class... Args> Result<Explanation> explain(Args &&...args) const {
    const berth_explanation *made = nullptr;
    return {pass<false>([&](auto... list) { return berth_explain(get(), list..., &made); }, args...),
            Explanation::adopt(runtime_, made)};
  }
  template <class... Args> Result<> calibrate(Args &&...args) const {
    return pass<false>([&](auto... list) { return berth_calibrate(get(), list...); }, args...);
  }
  template <class... Args> Result<std::array<int64_t, sizeof...(Args)>> extents(Args &&...args) const {
    std::array<int64_t, sizeof...(Args)> counts{};
    return {pass<false>([&](auto... list) { return berth_get_extents(get(), list..., counts.data()); }, args...),
            counts};
  }

  // Checks and converts the arguments, and returns the status of `call(const berth_arg *, size_t)`. `Writes` is whether
  // that may write the arrays.
  template <bool Writes = true, class Call, class... Args> Result<> pass(const Call &call, Args &...args) const {
    parameters_.template check_count<sizeof...(Args)>();
    return pass_each<Writes>(std::index_sequence_for<Args...>(), call, args...);
  }

private:
  static constexpr berth_outcome no_outcome = {sizeof(berth_outcome), 0, "none", "none", ""};

  template <bool Writes, size_t... Positions, class Call, class... Args>
  Result<> pass_each(std::index_sequence<Positions...>, const Call &call, Args &...args) const {
    std::array<berth_arg, sizeof...(Args)> list{{internal::to_arg(args)...}};
    size_t position = 0;
    if (((position = Positions, parameters_.template fit<Positions, Writes>(args, list[Positions])) && ...))
      return Result<>(call(std::as_const(list).data(), list.size()));
    return internal::refusal(get(), position, list[position]);
  }

  Runtime runtime_;
  berth_kernel *handle_ = nullptr;
  internal::Parameters<Declared...> parameters_;
};

// Any kernel. The same checks are made when it is called.
using Kernel = TypedKernel<>;

} // namespace v1
} // namespace berth
