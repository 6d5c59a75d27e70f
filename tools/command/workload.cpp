#include "workload.h"

#include "cli/spelling.h"
#include "element.h"
#include "os/pages.h"
#include "signature/types.h"
#include "signature/words.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace berth::command {
namespace {

// All ones is a NaN, which spoils any result that a stray read goes into. What a stray write computes from NaN may be
// all ones again, so the guard zones of an array that is written have another pattern.
constexpr int poison = 0xFF, written_guard = 0x3B;

template <class Use> auto with_value(const berth_arg &scalar, Use &&use) {
  return with_type(scalar.type, [&](auto value) {
    std::memcpy(static_cast<void *>(&value), &scalar.value, sizeof value);
    return use(value);
  });
}

berth_arg parse_scalar(const berth_parameter_info &parameter, const std::string &given) {
  const std::string text = given.contains('^') ? concat(parse_count(given)) : given;
  return with_type(parameter.type, [&]<class T>(T) {
    const auto value = parse_signed<std::conditional_t<std::is_same_v<T, Half>, float, T>>(text);
    const T stored(value.value_or(0));
    if (!value || std::isinf(static_cast<double>(stored)) != std::isinf(*value))
      throw Error(BERTH_ERROR_ARGUMENT,
                  concat(parameter.name, " has the type ", parameter.type_name, ", and cannot be '", given, "'"));
    return berth_scalar(parameter.type, &stored);
  });
}

// The items on each axis. Their product is `items`, or a little more.
std::array<int64_t, 3> sides_of(const Shape &shape, uint32_t axes) {
  std::array<int64_t, 3> sides{1, 1, 1};
  int64_t rest = shape.items;
  for (uint32_t axis = 0; axis + 1 < axes && shape.aspect != Shape::tall && rest != 0; ++axis) {
    const double root = std::pow(static_cast<double>(rest), 1.0 / (axes - axis));
    sides[axis] = shape.aspect == Shape::wide ? rest : static_cast<int64_t>(std::ceil(root - 1e-9));
    rest = (rest - 1) / sides[axis] + 1;
  }
  sides[axes - 1] = rest;
  return sides;
}

// SplitMix64, which gives the i-th number directly and alike everywhere. From 0 up to 1.
inline double uniform(uint64_t i) {
  uint64_t bits = (i + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return static_cast<double>(static_cast<int64_t>((bits ^ bits >> 31) >> 11)) * 0x1p-53;
}

} // namespace

int64_t parse_count(std::string_view text) {
  std::optional<int64_t> count = parse_signed<int64_t>(text);
  if (text.starts_with("2^")) {
    const size_t sign = std::min(text.find_first_of("+-"), text.size());
    const std::optional<uint8_t> power = parse_number<uint8_t>(text.substr(2, sign - 2));
    const std::optional<int64_t> offset = sign == text.size() ? 0 : parse_number<uint32_t>(text.substr(sign + 1));
    if (power && offset && *power < 63)
      count = (int64_t{1} << *power) + (sign < text.size() && text[sign] == '-' ? -*offset : *offset);
  }
  if (!count || *count < 0)
    throw Error(BERTH_ERROR_ARGUMENT, concat("'", text, "' is not a size below 2^63"),
                "write digits alone, as in 16379, or a power, as in 2^24+3");
  return *count;
}

Workload::Workload(berth_kernel *kernel, const Shape &shape, std::map<std::string, std::string> settings)
    : kernel(kernel), parameters(list(kernel, berth_parameter_at)), extents(parameters.size()),
      arrays(parameters.size()), settings_(std::move(settings)) {
  const std::array<int64_t, 3> sides = sides_of(shape, berth_describe_kernel(kernel)->axis_count);
  for (const berth_parameter_info *parameter : parameters) {
    const auto given = settings_.find(parameter->name);
    const std::string value = given != settings_.end() ? given->second
                              : parameter->axes != 0
                                  ? concat(sides[static_cast<size_t>(std::countr_zero(parameter->axes))])
                              : parameter->is_size != 0   ? concat(shape.other_sizes)
                              : is_float(parameter->type) ? "0.7"
                                                          : "7";
    args_.push_back(parameter->role == BERTH_SCALAR ? parse_scalar(*parameter, value)
                                                    : berth_array(nullptr, 0, parameter->type));
  }
  check(berth_get_extents(kernel, args_.data(), args_.size(), extents.data()));
}

void Workload::generate(Pages pages, uint32_t guard_bytes) {
  // Past this the system would end the process rather than refuse the memory.
  if (traffic() > os::physical_memory() / 2)
    throw Error(BERTH_ERROR_ARGUMENT,
                concat("with ", spell_scalars(), ", the arrays would take more than half of this machine's memory"),
                "choose a smaller size");
  margin = guard_bytes;
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i]->role == BERTH_SCALAR) continue;
    const Block &array = arrays[i] = Block(bytes_of(i) + 2 * uint64_t{margin}, pages);
    for (std::byte *guard : {array.data(), array.data() + array.size() - margin})
      std::memset(guard, parameters[i]->role == BERTH_IN ? poison : written_guard, margin);
    fill(i);
  }
}

std::pair<double, double> Workload::range_of(size_t array) const {
  const berth_parameter_info &parameter = *parameters[array];
  // Floats have both signs, but a mean that keeps their sums well conditioned. Wider integers may be indexes, so they
  // stay below the shortest extent. A lone integer may be a counter.
  double low = -0.5, high = 1.5;
  if (!is_float(parameter.type)) {
    low = parameter.type == BERTH_I8 ? -128 : 0;
    high = berth_type_size(parameter.type) == 1 ? low + 256 : berth_type_size(parameter.type) == 2 ? 32768 : INT32_MAX;
    for (size_t i = 0; i < parameters.size() && berth_type_size(parameter.type) > 1; ++i)
      if (parameters[i]->role != BERTH_SCALAR && parameters[i]->is_size != 0)
        high = std::min(high, static_cast<double>(extents[i]));
    if (parameter.is_size == 0 && extents[array] == 1) high = low;
  }
  if (const auto given = settings_.find(parameter.name); given != settings_.end()) {
    const size_t colon = given->second.find(':');
    const auto end = [&](const std::string &text) {
      return with_value(parse_scalar(parameter, text), [](auto value) { return static_cast<double>(value); });
    };
    low = end(given->second.substr(0, colon));
    high = colon == std::string::npos ? low : end(given->second.substr(colon + 1));
    // Such a range would give only NaN or infinity, on which a wrong kernel agrees with the reference.
    if (!std::isfinite(high - low))
      throw Error(BERTH_ERROR_ARGUMENT,
                  concat("the range ", given->second, " of ", parameter.name, " has no finite width"),
                  "write LOW:HIGH, such as -1000:1000");
    if (high < low)
      throw Error(BERTH_ERROR_ARGUMENT, concat("the range ", given->second, " of ", parameter.name, " is empty"),
                  "write LOW:HIGH");
    if (high > low && !is_float(parameter.type)) ++high;
  }
  return {low, high};
}

void Workload::fill(size_t array) {
  const Block &block = arrays[array];
  std::byte *const start = block.data() + margin;
  if (parameters[array]->role == BERTH_OUT)
    return block.in_parts(bytes_of(array),
                          [&](size_t begin, size_t end) { std::memset(start + begin, poison, end - begin); });
  const std::pair<double, double> range = range_of(array);
  with_type(parameters[array]->type, [&]<class T>(T) {
    block.in_parts(static_cast<size_t>(extents[array]), [&](size_t begin, size_t end) {
      const auto [low, high] = range;
      T *const data = reinterpret_cast<T *>(start);
      for (uint64_t i = begin, seed = uint64_t{array} << 56; i < end; ++i) {
        const double value = low + (high - low) * uniform(seed + i);
        // std::floor is slow without SSE4, and a conversion alone rounds what is not negative down.
        data[i] = static_cast<T>(std::is_integral_v<T> && value < 0 ? std::floor(value) : value);
      }
    });
  });
}

std::vector<berth_arg> Workload::args() const {
  std::vector<berth_arg> args = args_;
  for (size_t i = 0; i < args.size(); ++i)
    if (arrays[i].size() != 0) args[i] = berth_array(arrays[i].data() + margin, extents[i], args[i].type);
  return args;
}

std::string Workload::spell_scalars() const {
  std::string text;
  for (size_t i = 0; i < args_.size(); ++i) {
    if (parameters[i]->role != BERTH_SCALAR) continue;
    const std::string value = with_value(args_[i], [](auto scalar) { return spell_element(scalar, 6); });
    text += concat(text.empty() ? "" : " ", parameters[i]->name, "=", value);
  }
  return text;
}

uint64_t Workload::traffic() const {
  uint64_t bytes = 0;
  for (size_t i = 0; i < parameters.size(); ++i) bytes += bytes_of(i) * (parameters[i]->role == BERTH_INOUT ? 2 : 1);
  return bytes;
}

void check_settings(const std::vector<berth_kernel *> &kernels, const Options &options) {
  std::vector<std::string> names;
  for (berth_kernel *kernel : kernels)
    for (const berth_parameter_info *parameter : list(kernel, berth_parameter_at)) names.emplace_back(parameter->name);
  for (const auto &[name, value] : options.settings) {
    if (std::ranges::contains(names, name)) continue;
    std::string remedy = cli::suggest(name, names);
    if (remedy.empty() && kernels.size() == 1)
      remedy = concat("the signature is ", berth_describe_kernel(kernels[0])->signature);
    throw Error(BERTH_ERROR_ARGUMENT, concat("--set names '", name, "', which is not a parameter"), remedy);
  }
}

} // namespace berth::command
