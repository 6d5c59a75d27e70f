#include "matching/image.h"

#include "signature/words.h"

#include <algorithm>

namespace berth {
namespace {

std::string spell(const Size3 &size) { return concat(size[0], "x", size[1], "x", size[2]); }

std::string parameter_name(const Signature &signature, size_t position, const berth_launch_arg &parameter) {
  if (position < signature.parameters.size()) return signature.parameters[position].declaration();
  return parameter.role == BERTH_SCALAR ? "the i64 base" : "the status word";
}

void check_slot(const Slot &slot, uint32_t size, const berth_launch_arg &parameter, const std::string &name) {
  const bool is_array = parameter.role != BERTH_SCALAR;
  const char *found = nullptr;
  if (slot.is_array.value_or(is_array) != is_array) found = is_array ? "a scalar" : "a pointer";
  const bool wants_float = !is_array && is_float(parameter.type);
  if (found == nullptr && parameter.type != BERTH_F16 && slot.is_float.value_or(wants_float) != wants_float)
    found = wants_float ? "an integer" : "a float";
  if (found != nullptr) damaged(concat("its entry point takes ", found, " where the signature has ", name));
  // Bytes may stand for anything, and 16-bit integers for halves.
  const uint32_t element = berth_type_size(slot.element);
  if (is_array && element > 1 &&
      (element != berth_type_size(parameter.type) ||
       (element > 2 && is_float(slot.element) != is_float(parameter.type))))
    damaged(concat("its entry point takes a pointer to ", type_name(slot.element), " where the signature has ", name));
  if (slot.size != 0 && slot.size != size)
    damaged(concat("its entry point takes ", slot.size, " bytes where the signature has ", name));
}

void check_parameters(const Signature &signature, const Image &image, const std::vector<Slot> &slots) {
  const std::vector<berth_launch_arg> parameters = launch_parameters(signature, image);
  if (slots.size() != parameters.size())
    damaged(concat("its entry point takes ", slots.size(), " parameters, but ", signature.text, " gives it ",
                   parameters.size()));
  for (size_t i = 0; i < slots.size(); ++i)
    check_slot(slots[i], parameters[i].role == BERTH_SCALAR ? berth_type_size(parameters[i].type) : 8, parameters[i],
               parameter_name(signature, i, parameters[i]));
}

// A compiler drops the buffers, or the whole block of push constants, that a shader does not use. Without
// 64-bit integers, a shader takes one as a uvec2.
void check_spirv_interface(const Signature &signature, const Image &image, const ImageFacts &facts,
                           const std::vector<Slot> &slots) {
  const std::vector<berth_launch_arg> parameters = launch_parameters(signature, image);
  uint32_t arrays = 0, end = 0;
  size_t next = 0;
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].role != BERTH_SCALAR) {
      ++arrays;
      continue;
    }
    const uint32_t offset = berth_place_scalar(parameters[i].type, &end);
    if (slots.empty()) continue;
    const std::string name = parameter_name(signature, i, parameters[i]);
    if (next == slots.size() || slots[next].offset != offset)
      damaged(concat("it has no push constant at offset ", offset, " for ", name));
    check_slot(slots[next++], end - offset, parameters[i], name);
  }
  if (next < slots.size()) damaged(concat("it has more push constants than ", signature.text, " has scalars"));
  for (const uint32_t binding : facts.bindings)
    if (binding >= arrays) damaged(concat("it uses binding ", binding, ", but gets only ", arrays, " arrays"));
}

} // namespace

std::string Image::name() const {
  std::string kind = concat(target, target.empty() ? "" : " ", format);
  if (format == "spirv") kind = concat(target.empty() ? format : target, " module");
  if (format == "opencl-c") kind += " source";
  if (format == "cpu" || format == "reference") kind = concat(target.empty() ? format : target, " code");
  if (kind == format) kind += " image";
  return variant.empty() ? kind : concat(kind, " (", variant, ")");
}

std::vector<berth_launch_arg> launch_parameters(const Signature &signature, const Image &image) {
  std::vector<berth_launch_arg> parameters;
  const auto add = [&](berth_role role, berth_type type) { parameters.push_back({role, type, {}, 0, 0}); };
  for (const Parameter &parameter : signature.parameters) add(parameter.role, parameter.type);
  for (size_t axis = 0; image.takes_base && axis < signature.axes.size(); ++axis) add(BERTH_SCALAR, BERTH_I64);
  if (!image.assertions.empty()) add(BERTH_INOUT, BERTH_U32);
  return parameters;
}

ImageFacts inspect(const Signature &signature, const Image &image) {
  if (image.convention != BERTH_CONVENTION)
    damaged(concat("it follows calling convention ", image.convention, ", and this Berth knows ", BERTH_CONVENTION));
  for (size_t axis = 0; axis < 3; ++axis) {
    const uint32_t most = axis < signature.axes.size() ? 1U << 20 : 1;
    if (image.group[axis] == 0 || image.tile[axis] == 0 || image.group[axis] > most || image.tile[axis] > most)
      damaged(concat("its group, ", spell(image.group), ", and its tile, ", spell(image.tile),
                     ", must be from 1 to 2^20 on the kernel's ", signature.axes.size(), " axes, and 1 on the others"));
  }
  for (const uint32_t position : image.accumulates)
    if (position >= signature.parameters.size() || signature.parameters[position].role != BERTH_INOUT ||
        berth_type_size(signature.parameters[position].type) < 4)
      damaged("it accumulates into something other than an inout array of 32 or 64-bit elements");
  ImageFacts facts = read_facts(image.format, image.bytes, image.entry).value_or(ImageFacts{});
  if (facts.target.empty()) facts.target = image.target;
  for (const std::string &feature : image.features)
    if (!std::ranges::contains(facts.features, feature)) facts.features.push_back(feature);
  if (facts.group && *facts.group != image.group)
    damaged(concat("it is compiled for groups of ", spell(*facts.group), ", not ", spell(image.group)));
  if (facts.max_group_threads != 0 && image.group_threads() > facts.max_group_threads)
    damaged(concat("it is compiled for at most ", facts.max_group_threads, " threads a group, not ",
                   image.group_threads()));
  if (facts.slots && image.format == "spirv") check_spirv_interface(signature, image, facts, *facts.slots);
  else if (facts.slots) check_parameters(signature, image, *facts.slots);
  return facts;
}

void complete_native(const Signature &signature, Image &image) {
  const ImageFacts facts = read_facts(image.format, image.bytes, image.entry).value_or(ImageFacts{});
  if (!facts.target.empty()) image.target = facts.target;
  constexpr std::array<Size3, 3> default_groups{{{128, 1, 1}, {16, 8, 1}, {8, 4, 4}}};
  const auto fill = [](Size3 &size, const Size3 &fallback) {
    if (size == Size3{}) size = fallback;
    for (uint32_t &axis : size) axis = std::max(axis, 1U);
  };
  fill(image.group, facts.group.value_or(default_groups[signature.axes.size() - 1]));
  fill(image.tile, image.group);
  if (facts.slots) {
    const auto counted = [&](const berth_launch_arg &arg) {
      return image.format != "spirv" || arg.role == BERTH_SCALAR;
    };
    const auto without_base = static_cast<size_t>(std::ranges::count_if(launch_parameters(signature, image), counted));
    image.takes_base = image.takes_base || facts.slots->size() == without_base + signature.axes.size();
  }
  inspect(signature, image);
}

} // namespace berth
