#include "compare.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace berth::command {
namespace {

// Loose enough for a sum of millions of terms in any order.
double default_tolerance(berth_type type) { return type == BERTH_F16 ? 2e-3 : type == BERTH_F32 ? 1e-4 : 1e-11; }

std::string stray_write(const Workload &got, const Workload &wanted, size_t array) {
  const std::vector<std::byte> &ours = got.arrays[array], &theirs = wanted.arrays[array];
  const berth_parameter_info &parameter = *got.parameters[array];
  const auto end = static_cast<int64_t>(got.margin + got.bytes_of(array)),
             size = int64_t{berth_type_size(parameter.type)};
  auto at = std::mismatch(ours.begin(), ours.end(), theirs.begin()).first - ours.begin();
  if (at >= got.margin && parameter.role != BERTH_IN)
    at = std::mismatch(ours.begin() + end, ours.end(), theirs.begin() + end).first - ours.begin();
  if (at == std::ssize(ours)) return {};
  return concat(parameter.name, "[", at / size - got.margin / size, "] was written, ",
                at >= got.margin && at < end ? "though the array is 'in'"
                                             : concat("outside its extent, ", got.extents[array]));
}

void compare_array(const Workload &got, const Workload &wanted, size_t array, std::optional<double> tolerance,
                   Comparison &result) {
  const berth_type type = got.parameters[array]->type;
  const int64_t size = berth_type_size(type);
  const std::byte *const ours = got.arrays[array].data() + got.margin, *const theirs =
                                                                           wanted.arrays[array].data() + got.margin;
  double scale = 0;
  for (int64_t i = 0; i < got.extents[array]; ++i)
    if (const double value = element_at(type, theirs, i); std::isfinite(value))
      scale = std::max(scale, std::abs(value));
  for (int64_t i = 0; i < got.extents[array] && result.difference.empty(); ++i) {
    if (std::memcmp(ours + i * size, theirs + i * size, static_cast<size_t>(size)) == 0) continue;
    const double value = element_at(type, ours, i), right = element_at(type, theirs, i);
    const double error =
        value == right || (std::isnan(value) && std::isnan(right)) ? 0 : std::abs(value - right) / scale;
    if (type >= BERTH_F16 && error <= tolerance.value_or(default_tolerance(type))) {
      result.error = std::max(result.error, error);
      continue;
    }
    const bool untouched = got.parameters[array]->role == BERTH_OUT &&
                           std::count(ours + i * size, ours + (i + 1) * size, std::byte{0xFF}) == size;
    const int digits = type == BERTH_F16 || type == BERTH_F32 ? 9 : 19;
    result.difference = fmt::format("{}[{}] is {:.{}g}, and the reference has {:.{}g}{}", got.parameters[array]->name,
                                    i, value, digits, right, digits,
                                    untouched           ? "; it was not written, or came from a read past an extent"
                                    : std::isnan(value) ? "; a read past an extent would do that"
                                                        : "");
  }
}

} // namespace

Comparison compare(const Workload &got, const Workload &wanted, std::optional<double> tolerance) {
  Comparison result;
  for (size_t array = 0; array < got.arrays.size() && result.difference.empty(); ++array) {
    const std::vector<std::byte> &ours = got.arrays[array];
    if (ours.empty() || std::memcmp(ours.data(), wanted.arrays[array].data(), ours.size()) == 0) continue;
    result.difference = stray_write(got, wanted, array);
    compare_array(got, wanted, array, tolerance, result);
  }
  return result;
}

berth_status run_on(const char *device, const berth_image_info *image, Workload &workload) {
  const berth_placement placement{sizeof placement, workload.margin, device, image, 0};
  const std::vector<berth_arg> args = workload.args();
  return berth_run_on(workload.kernel, &placement, args.data(), args.size(), nullptr);
}

} // namespace berth::command
