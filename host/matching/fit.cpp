#include "matching/fit.h"

#include <numeric>

namespace berth {
namespace {

struct Excess {
  enum What { index, binding, allocation, buffer, memory, groups } what;
  size_t which; // The array, or the axis.
  uint64_t needed, limit;
};

bool beyond(uint64_t needed, uint64_t limit) { return limit != 0 && needed > limit; }

std::optional<Excess> find_excess(const Call &call, const Image &image, const berth_device_info &device) {
  const uint64_t max_index = image.index_bits >= 64 ? 0 : INT32_MAX;
  if (beyond(call.largest_buffer, device.max_allocation_bytes))
    return Excess{Excess::buffer, 0, call.largest_buffer, device.max_allocation_bytes};
  uint64_t total = call.all_buffers;
  for (size_t i = 0; i < call.arg_count(); ++i) {
    if (call.args[i].role == BERTH_SCALAR) continue;
    const uint64_t bytes = binding_bytes(call.args[i].size);
    const auto extent = static_cast<uint64_t>(call.extent(i));
    if (beyond(bytes, device.max_binding_bytes)) return Excess{Excess::binding, i, bytes, device.max_binding_bytes};
    if (beyond(bytes, device.max_allocation_bytes))
      return Excess{Excess::allocation, i, bytes, device.max_allocation_bytes};
    if (beyond(extent, max_index)) return Excess{Excess::index, i, extent, max_index};
    if (!call.is_resident(i)) total += bytes;
  }
  if (beyond(total, device.memory_bytes)) return Excess{Excess::memory, 0, total, device.memory_bytes};
  const bool in_place = (device.flags & BERTH_DEVICE_IN_PLACE) != 0;
  for (size_t axis = 0; axis < 3; ++axis) {
    const auto groups = static_cast<uint64_t>(groups_for(call.items[axis], image.tile[axis]));
    if (groups <= 1) continue;
    uint64_t limit = image.takes_base || in_place   ? 0
                     : device.max_groups[axis] != 0 ? device.max_groups[axis]
                                                    : UINT32_MAX;
    // The items of the last group must have indexes too.
    if (max_index != 0) limit = std::min(limit != 0 ? limit : max_index, max_index / image.tile[axis]);
    if (beyond(groups, limit)) return Excess{Excess::groups, axis, groups, limit};
  }
  return std::nullopt;
}

std::string spell(const Excess &excess, const Call &call) {
  const auto array = [&] { return concat("the array ", call.signature->parameters[excess.which].name); };
  switch (excess.what) {
  case Excess::index:
    return concat(array(), " has ", excess.needed, " elements, and the image's 32-bit indexes reach ", excess.limit);
  case Excess::binding:
    return concat(array(), " takes ", excess.needed, " bytes, and the binding range is ", excess.limit);
  case Excess::allocation:
    return concat(array(), " takes ", excess.needed, " bytes, and the largest allocation is ", excess.limit);
  case Excess::buffer:
    return concat("a buffer takes ", excess.needed, " bytes, and the largest allocation is ", excess.limit);
  case Excess::memory: return concat("the arrays take ", excess.needed, " bytes, and the memory is ", excess.limit);
  default:
    return concat("it needs ", excess.needed, " groups along ", "xyz"[excess.which], ", and the image can have ",
                  excess.limit);
  }
}

} // namespace

bool takes_any_size(const Image &image, const berth_device_info &device) {
  return (device.flags & BERTH_DEVICE_IN_PLACE) != 0 && image.index_bits >= 64 && device.memory_bytes == 0 &&
         device.max_allocation_bytes == 0 && device.max_binding_bytes == 0;
}

int64_t whole_tiles(const Call &call, const Image &image, int64_t count) {
  if (count >= call.length()) return count;
  int64_t step = 1;
  each_of(call.resident, [&](size_t i) {
    if (call.signature->parameters[i].sliced)
      step = std::max<int64_t>(step, BERTH_ARRAY_ALIGNMENT / std::gcd(call.stride(i), BERTH_ARRAY_ALIGNMENT));
  });
  if (const int64_t both = std::lcm(step, image.tile[call.signature->axes.size() - 1]); count >= both) step = both;
  return count / step * step;
}

int64_t longest_slice(const Call &call, const Image &image, const berth_device_info &device) {
  if (!find_excess(call, image, device)) return call.length();
  if (!call.can_slice()) return 0;
  const auto fits = [&](int64_t count) { return !find_excess(call.slice(0, count), image, device); };
  return whole_tiles(call, image, greatest_count(call.length(), fits));
}

Verdict fit(const Call &call, const Image &image, std::string_view id, const berth_device_info &device) {
  const auto excess = call.empty() ? std::nullopt : find_excess(call, image, device);
  if (!excess || longest_slice(call, image, device) != 0) return {};
  // If even one item is too much, that is the reason to give.
  const auto least = call.can_slice() ? find_excess(call.slice(0, 1), image, device) : excess;
  return reject("size", concat("the call is too large for the ", image.name(), " on ", id, ": ",
                               spell(least.value_or(*excess), call)));
}

} // namespace berth
