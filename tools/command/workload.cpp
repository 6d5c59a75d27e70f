#include "workload.h"

#include <berth/kernel/half.hpp>

#include <fmt/format.h>

#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>

namespace berth::command {
namespace {

// Calls `visit` with a zero of the C++ type. An f16 is left to the caller.
template <class Visit> auto with_type(berth_type type, Visit &&visit) {
  switch (type) {
  case BERTH_I8: return visit(int8_t{});
  case BERTH_I16: return visit(int16_t{});
  case BERTH_I32: return visit(int32_t{});
  case BERTH_I64: return visit(int64_t{});
  case BERTH_U8: return visit(uint8_t{});
  case BERTH_U16: return visit(uint16_t{});
  case BERTH_U32: return visit(uint32_t{});
  case BERTH_U64: return visit(uint64_t{});
  case BERTH_F64: return visit(double{});
  default: return visit(float{});
  }
}

bool is_float(berth_type type) { return type >= BERTH_F16; }

template <class T> std::optional<T> parse_whole(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

berth_arg parse_scalar(const berth_parameter_info &parameter, const std::string &given) {
  const std::string text = given.find('^') != std::string::npos ? concat(parse_count(given)) : given;
  return with_type(parameter.type, [&](auto zero) {
    const auto value = parse_whole<decltype(zero)>(text);
    if (!value)
      throw Error(BERTH_ERROR_ARGUMENT,
                  concat(parameter.name, " is an ", parameter.type_name, ", and cannot be '", given, "'"));
    return parameter.type == BERTH_F16 ? berth_f16_bits(to_half(static_cast<float>(*value)))
                                       : berth_scalar(parameter.type, &*value);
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
double uniform(uint64_t i) {
  uint64_t bits = (i + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return static_cast<double>(static_cast<int64_t>((bits ^ bits >> 31) >> 11)) * 0x1p-53;
}

} // namespace

int64_t parse_count(std::string_view text) {
  std::optional<int64_t> count = parse_whole<int64_t>(text);
  if (text.starts_with("2^")) {
    const size_t sign = std::min(text.find_first_of("+-"), text.size());
    const std::optional<uint8_t> power = parse_whole<uint8_t>(text.substr(2, sign - 2));
    const std::optional<int64_t> offset = sign == text.size() ? 0 : parse_whole<uint32_t>(text.substr(sign + 1));
    if (power && offset && *power < 63)
      count = (int64_t{1} << *power) + (sign < text.size() && text[sign] == '-' ? -*offset : *offset);
  }
  if (!count || *count < 0)
    throw Error(BERTH_ERROR_ARGUMENT, concat("'", text, "' is not a size below 2^63"),
                "write digits alone, as in 16379, or a power, as in 2^24+3");
  return *count;
}

double element_at(berth_type type, const std::byte *data, int64_t index) {
  if (type == BERTH_F16) return from_half(reinterpret_cast<const uint16_t *>(data)[index]);
  return with_type(
      type, [&](auto zero) { return static_cast<double>(reinterpret_cast<const decltype(zero) *>(data)[index]); });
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

void Workload::generate(uint32_t guard_bytes) {
  // Past this the system would end the process rather than refuse the memory.
  const auto memory = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  if (traffic() > memory / 2)
    throw Error(BERTH_ERROR_ARGUMENT,
                concat("with ", spell_scalars(), ", the arrays would take more than half of this machine's memory"),
                "choose a smaller size");
  margin = guard_bytes;
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i]->role == BERTH_SCALAR) continue;
    // All ones is a NaN, which spoils any result that a stray read goes into. A stray update changes the other pattern.
    arrays[i].assign(bytes_of(i) + 2 * uint64_t{margin},
                     parameters[i]->role == BERTH_INOUT ? std::byte{0x3B} : std::byte{0xFF});
    if (parameters[i]->role != BERTH_OUT) fill(i);
    // What a stray write computes from NaN may be all ones again.
    for (size_t at = 0; parameters[i]->role == BERTH_OUT && at < margin; ++at)
      arrays[i][at] = arrays[i][arrays[i].size() - 1 - at] = std::byte{0x3B};
  }
}

void Workload::fill(size_t array) {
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
      const berth_arg value = parse_scalar(parameter, text);
      return element_at(parameter.type, reinterpret_cast<const std::byte *>(&value.value), 0);
    };
    low = end(given->second.substr(0, colon));
    high = colon == std::string::npos ? low : end(given->second.substr(colon + 1)) + (is_float(parameter.type) ? 0 : 1);
  }
  const auto write = [&](auto convert) {
    auto *const data = reinterpret_cast<decltype(convert(0.0)) *>(arrays[array].data() + margin);
    for (int64_t i = 0; i < extents[array]; ++i)
      data[i] = convert(low + (high - low) * uniform(static_cast<uint64_t>(i) + (uint64_t{array} << 56)));
  };
  if (parameter.type == BERTH_F16) return write([](double value) { return to_half(static_cast<float>(value)); });
  with_type(parameter.type, [&](auto zero) {
    write([](double value) {
      return static_cast<decltype(zero)>(std::is_integral_v<decltype(zero)> ? std::floor(value) : value);
    });
  });
}

std::vector<berth_arg> Workload::args() const {
  std::vector<berth_arg> args = args_;
  for (size_t i = 0; i < args.size(); ++i)
    if (!arrays[i].empty()) args[i] = berth_array(arrays[i].data() + margin, extents[i], args[i].type);
  return args;
}

std::string Workload::spell_scalars() const {
  std::string text;
  for (size_t i = 0; i < args_.size(); ++i) {
    if (parameters[i]->role != BERTH_SCALAR) continue;
    const double value = element_at(args_[i].type, reinterpret_cast<const std::byte *>(&args_[i].value), 0);
    text += fmt::format("{}{}={:.{}g}", text.empty() ? "" : " ", parameters[i]->name, value,
                        is_float(args_[i].type) ? 6 : 19);
  }
  return text;
}

uint64_t Workload::traffic() const {
  uint64_t bytes = 0;
  for (size_t i = 0; i < parameters.size(); ++i) bytes += bytes_of(i) * (parameters[i]->role == BERTH_INOUT ? 2 : 1);
  return bytes;
}

void check_settings(const std::vector<berth_kernel *> &kernels, const Options &options) {
  std::map<std::string, std::string> unused = options.settings;
  for (berth_kernel *kernel : kernels)
    for (const berth_parameter_info *parameter : list(kernel, berth_parameter_at)) unused.erase(parameter->name);
  if (!unused.empty())
    throw Error(BERTH_ERROR_ARGUMENT, concat("--set names '", unused.begin()->first, "', which is not a parameter"),
                kernels.size() == 1 ? concat("the signature is ", berth_describe_kernel(kernels[0])->signature) : "");
}

} // namespace berth::command
