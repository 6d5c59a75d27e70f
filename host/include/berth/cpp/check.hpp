// Whether the GPU code in any binary will run on a device.
#pragma once

#include <berth/api/check.h>
#include <berth/cpp/owner.hpp>
#include <berth/cpp/span.hpp>

namespace berth {
inline namespace v1 {

// `->` gives the fields of its berth_check_result. It needs no runtime.
class CheckResult : public Owner<const berth_check_result, berth_free_check_result> {
public:
  CheckResult() = default;
  static CheckResult adopt(const berth_check_result *handle) { return {Runtime(), handle}; }

  // If it is empty, they are those of a file with nothing in it.
  const berth_check_result *operator->() const noexcept { return get() != nullptr ? get() : &nothing; }
  Span<const berth_found_image *const> images() const { return {(*this)->images, (*this)->image_count}; }
  Span<const char *const> module_names() const { return {(*this)->module_names, (*this)->module_count}; }
  Span<const berth_device_answer *const> devices() const { return {(*this)->devices, (*this)->device_count}; }

private:
  using Owner::Owner;
  static constexpr berth_check_result nothing = {"", "unjudged", "", "", 0, nullptr, 0, nullptr, 0, nullptr};
};

inline Result<CheckResult> check(const berth_check_request &request) {
  const berth_check_result *made = nullptr;
  return {Result<>(berth_check(&request, &made)), CheckResult::adopt(made)};
}

// Against CUDA targets, such as "sm_86,sm_120". With none, it lists the images.
inline Result<CheckResult> check(Text path, Text targets = {}) {
  berth_check_request request = BERTH_CHECK_REQUEST_INIT;
  request.path = path;
  request.targets = targets;
  return check(request);
}

// Against the GPUs that the runtime allows.
inline Result<CheckResult> check(Text path, const Runtime &runtime) {
  if (!runtime) return Failure(BERTH_ERROR_ARGUMENT, "the runtime is empty");
  berth_check_request request = BERTH_CHECK_REQUEST_INIT;
  request.path = path;
  request.runtime = runtime.get();
  return check(request);
}

inline Result<> can_run_own_code(const Runtime &runtime, const void *address, Text device) {
  return Result<>(berth_can_run_own_code(runtime.get(), address, device));
}

} // namespace v1
} // namespace berth
