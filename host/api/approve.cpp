#include "api/boundary.h"
#include "choice/approval.h"

#include <berth/api/approve.h>

using namespace berth;
using namespace berth::api;

namespace {

std::vector<Variant> read_variants(const berth_variant *variants, size_t count) {
  if (count == 0) throw Error(BERTH_ERROR_ARGUMENT, "there are no variants to choose from");
  const size_t stride = read_struct(variants, "variants").struct_size;
  const auto text = [](const char *given) { return given != nullptr ? given : ""; };
  std::vector<Variant> list;
  for (size_t i = 0; i < count; ++i) {
    const berth_variant given = read_struct(
        reinterpret_cast<const berth_variant *>(reinterpret_cast<const char *>(variants) + i * stride), "variants");
    list.push_back({required(given.name, "a variant's name"), required(given.devices, "a variant's devices"),
                    text(given.format), text(given.target), text(given.features), text(given.ruled_out)});
  }
  return list;
}

uint32_t twins_before(const Device &device) {
  const auto lock = os::lock_state();
  return static_cast<uint32_t>(std::ranges::count_if(device.backend.devices, [&](const Device &other) {
    return other.place < device.place && other.is(device.description);
  }));
}

} // namespace

berth_status berth_approve(berth_runtime *runtime, const berth_variant *variants, size_t count,
                           berth_approval *approval) {
  return guarded([&] {
    berth_approval answer = read_struct(approval, "approval");
    const Approval found = approve(object(runtime), read_variants(variants, count));
    const Device *const device = found.device;
    answer.variant = static_cast<uint32_t>(found.variant);
    answer.device = device != nullptr ? device->id.c_str() : "cpu:0";
    answer.info = device != nullptr ? &device->description.info : nullptr;
    answer.index = device != nullptr ? device->index : 0;
    answer.twins = device != nullptr ? twins_before(*device) : 0;
    answer.reasons = (os::lock_state(), object(runtime).listing.keep(found.reasons));
    std::memcpy(approval, &answer, std::min<size_t>(answer.struct_size, sizeof answer));
  });
}
