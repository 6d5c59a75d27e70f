#include "compare.h"

#include "element.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>

namespace berth::command {
namespace {

// Loose enough for a sum of millions of terms in any order.
double default_tolerance(berth_type type) { return type == BERTH_F16 ? 2e-3 : type == BERTH_F32 ? 1e-4 : 1e-11; }

std::string stray_write(const Workload &got, const Workload &wanted, size_t array) {
  const std::byte *const ours = got.arrays[array].data(), *const theirs = wanted.arrays[array].data();
  const berth_parameter_info &parameter = *got.parameters[array];
  const auto end = static_cast<int64_t>(got.margin + got.bytes_of(array)),
             size = int64_t{berth_type_size(parameter.type)};
  const auto first_difference = [&](int64_t from, int64_t to) {
    return std::memcmp(ours + from, theirs + from, static_cast<size_t>(to - from)) == 0
               ? to
               : std::mismatch(ours + from, ours + to, theirs + from).first - ours;
  };
  const int64_t before = parameter.role == BERTH_IN ? end : got.margin, last = end + got.margin;
  int64_t at = first_difference(0, before);
  if (at == before) at = first_difference(end, last);
  if (at == last) return {};
  return concat(parameter.name, "[", at / size - got.margin / size, "] was written, ",
                at >= got.margin && at < end ? "though the array is 'in'"
                                             : concat("outside its extent, ", got.extents[array]));
}

template <class T> std::span<const T> elements(const Workload &workload, size_t array) {
  return {reinterpret_cast<const T *>(workload.arrays[array].data() + workload.margin),
          static_cast<size_t>(workload.extents[array])};
}

template <class T> double largest_finite(std::span<const T> values) {
  double largest = 0;
  for (const T &element : values)
    if (const double size = std::abs(static_cast<double>(element)); size > largest && std::isfinite(size))
      largest = size;
  return largest;
}

template <class T>
std::string spell_difference(const berth_parameter_info &parameter, size_t index, const T &ours, const T &theirs) {
  const auto value = static_cast<double>(ours);
  const bool untouched = parameter.role == BERTH_OUT &&
                         std::ranges::count(std::as_bytes(std::span(&ours, 1)), std::byte{0xFF}) == sizeof ours;
  const int digits = sizeof ours == 8 ? 19 : 9;
  return concat(parameter.name, "[", index, "] is ", spell_element(ours, digits), ", and the reference has ",
                spell_element(theirs, digits),
                untouched           ? "; it was not written, or came from a read past an extent"
                : std::isnan(value) ? "; a read past an extent would do that"
                                    : "");
}

template <class T>
Comparison compare_elements(const berth_parameter_info &parameter, std::span<const T> ours, std::span<const T> theirs,
                            double tolerance) {
  const double scale = largest_finite(theirs);
  double widest_gap = 0, error = 0;
  for (size_t i = 0; i < ours.size(); ++i) {
    if constexpr (std::is_integral_v<T>) {
      if (ours[i] == theirs[i]) continue;
    } else {
      const auto value = static_cast<double>(ours[i]), right = static_cast<double>(theirs[i]);
      const double gap = std::abs(value - right);
      if (gap <= widest_gap || value == right || (std::isnan(value) && std::isnan(right))) continue;
      if (gap / scale <= tolerance) {
        widest_gap = gap;
        error = gap / scale;
        continue;
      }
    }
    return {spell_difference(parameter, i, ours[i], theirs[i]), error};
  }
  return {"", error};
}

} // namespace

Comparison compare(const Workload &got, const Workload &wanted, std::optional<double> tolerance) {
  Comparison result;
  for (size_t array = 0; array < got.arrays.size() && result.difference.empty(); ++array) {
    if (got.arrays[array] == wanted.arrays[array]) continue;
    result.difference = stray_write(got, wanted, array);
    if (!result.difference.empty()) break;
    const berth_parameter_info &parameter = *got.parameters[array];
    const Comparison found = with_type(parameter.type, [&]<class T>(T) {
      return compare_elements(parameter, elements<T>(got, array), elements<T>(wanted, array),
                              tolerance.value_or(default_tolerance(parameter.type)));
    });
    result = {found.difference, std::max(result.error, found.error)};
  }
  return result;
}

berth_status run_on(const char *device, const berth_image_info *image, Workload &workload) {
  const berth_placement placement{sizeof placement, workload.margin, device, image, 0};
  const std::vector<berth_arg> args = workload.args();
  return berth_run_on(workload.kernel, &placement, args.data(), args.size(), nullptr);
}

} // namespace berth::command
