#include "api/boundary.h"

using namespace berth;
using namespace berth::api;

namespace {

template <class T> const T *element(const std::vector<T> &list, size_t index) {
  return index < list.size() ? &list[index] : nullptr;
}

} // namespace

const berth_plugin_info *berth_plugin_at(berth_runtime *runtime, size_t index) {
  return guarded_pointer([&] { return element(object(runtime).listing.current().plugins, index); });
}

const berth_device *berth_device_at(berth_runtime *runtime, size_t index) {
  return guarded_pointer([&] { return element(object(runtime).listing.current().devices, index); });
}

const char *berth_unmatched_entry_at(berth_runtime *runtime, size_t index) {
  const auto *const entry =
      guarded_pointer([&] { return element(object(runtime).listing.current().unmatched, index); });
  return entry != nullptr ? *entry : nullptr;
}

berth_kernel *berth_kernel_at(berth_runtime *runtime, size_t index) {
  return guarded_pointer([&] { return handle(object(runtime).kernel_at(index)); });
}

const berth_kernel_info *berth_describe_kernel(const berth_kernel *kernel) {
  return guarded_pointer([&] { return &object(kernel).info; });
}

const berth_parameter_info *berth_parameter_at(const berth_kernel *kernel, size_t index) {
  return guarded_pointer([&] { return element(object(kernel).parameters, index); });
}

const berth_image_info *berth_image_at(berth_kernel *kernel, size_t index) {
  return guarded_pointer([&] { return object(kernel).image_at(index); });
}

berth_status berth_get_extents(const berth_kernel *kernel, const berth_arg *args, size_t count, int64_t *extents) {
  return guarded([&] {
    const Call call(object(kernel).signature, {args, count});
    for (size_t i = 0; i < count; ++i)
      required(extents, "extents")[i] = call.args[i].role != BERTH_SCALAR ? call.extent(i) : 0;
  });
}
