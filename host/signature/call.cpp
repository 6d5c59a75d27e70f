#include "signature/call.h"

#include "signature/words.h"

#include <berth/sdk/error.hpp>

#include <cstring>
#include <utility>

namespace berth {
namespace {

// Sizes stay below this, so that padding one to a whole group or adding all of a call's cannot overflow.
constexpr int64_t size_limit = int64_t{1} << 56;

// Messages are built out of line, which keeps the path of a good call short.
template <class... Parts>
[[noreturn, gnu::noinline, gnu::cold]] void refuse(const Signature &signature, const Parts &...parts) {
  throw Error(BERTH_ERROR_ARGUMENT, concat(signature.name, ": ", parts...));
}

[[noreturn, gnu::cold]] void refuse_type(const Signature &signature, size_t position, const berth_arg &arg) {
  const auto spell = [](bool array, berth_type type) {
    return concat(array ? "an array of " : "a scalar ", type_name(type));
  };
  const Parameter &parameter = signature.parameters[position];
  const bool made = arg.kind == BERTH_ARG_SCALAR || arg.kind == BERTH_ARG_ARRAY;
  const auto *const buffer = arg.kind == BERTH_ARG_BUFFER ? static_cast<const BufferShape *>(arg.value.data) : nullptr;
  refuse(signature, "argument ", position + 1, " (", parameter.name, ") must be ",
         spell(parameter.is_array(), parameter.type), ", but is ",
         made                           ? spell(arg.kind == BERTH_ARG_ARRAY, arg.type)
         : buffer != nullptr            ? concat("a buffer of ", type_name(buffer->type))
         : arg.kind == BERTH_ARG_BUFFER ? "a null buffer"
                                        : "not initialised");
}

[[noreturn, gnu::cold]] void refuse_count(const Signature &signature, size_t count) {
  const size_t wanted = signature.parameters.size();
  refuse(signature, "takes ", wanted, " arguments, but got ", count,
         count < wanted ? concat(", so ", signature.parameters[count].name, " is missing") : "", "; the signature is ",
         signature.text);
}

int64_t integer_value(const berth_arg &arg) {
  const unsigned spare = 64 - 8 * berth_type_size(arg.type);
  const uint64_t raised = arg.value.bits << spare;
  if (is_signed(arg.type)) return static_cast<int64_t>(raised) >> spare;
  return static_cast<int64_t>(std::min<uint64_t>(raised >> spare, INT64_MAX));
}

uintptr_t address(const berth_launch_arg &array) { return reinterpret_cast<uintptr_t>(array.value.host); }

} // namespace

Call::Call(const Signature &signature, std::span<const berth_arg> given) : signature(&signature) {
  read_arguments(given);
  for (const Formula &condition : signature.conditions)
    if (condition.evaluate(values_.data()).value_or(0) == 0)
      refuse(signature, "needs ", condition.text, values_in(condition));
  measure();
}

Call &Call::operator=(const Call &other) {
  if (this == &other) return *this;
  signature = other.signature;
  items = other.items;
  for (size_t i = 0; i < arg_count(); ++i) {
    args[i] = other.args[i];
    values_[i] = other.values_[i];
  }
  resident = other.resident;
  largest_buffer = other.largest_buffer;
  all_buffers = other.all_buffers;
  return *this;
}

void Call::read_arguments(std::span<const berth_arg> given) {
  if (given.size() != arg_count()) refuse_count(*signature, given.size());
  if (given.data() == nullptr) refuse(*signature, "args is null");
  const Parameter *const parameters = signature->parameters.data();
  for (size_t i = 0; i < given.size(); ++i) {
    const Parameter &parameter = parameters[i];
    const berth_arg &arg = given[i];
    if (arg.kind != (parameter.is_array() ? BERTH_ARG_ARRAY : BERTH_ARG_SCALAR) || arg.type != parameter.type)
      read_buffer(i, arg);
    args[i] = {parameter.role, parameter.type, {}, 0, berth_type_size(parameter.type)};
    std::memcpy(&args[i].value, &arg.value, sizeof arg.value);
    values_[i] = parameter.is_array() || is_float(parameter.type) ? 0 : integer_value(arg);
    if (parameter.is_size && values_[i] < 0)
      refuse(*signature, parameter.name, " is ", values_[i], ", but a size cannot be negative");
  }
}

void Call::read_buffer(size_t position, const berth_arg &arg) {
  const Parameter &parameter = signature->parameters[position];
  const auto *const buffer = static_cast<const BufferShape *>(arg.value.data);
  if (arg.kind != BERTH_ARG_BUFFER || !parameter.is_array() || buffer == nullptr || buffer->type != parameter.type)
    refuse_type(*signature, position, arg);
  resident |= 1U << position;
  largest_buffer = std::max(largest_buffer, buffer->bytes());
  all_buffers += buffer->bytes();
}

uint64_t Call::shape() const {
  uint64_t key = (resident + uint64_t{1}) << 32;                     // Clear of the first scalar, which is added to it.
  for (const int64_t value : std::span(values_.data(), arg_count())) // Its sign, its exponent and one more bit.
    key = (key + (std::bit_cast<uint32_t>(static_cast<float>(value)) >> 22)) * 0x9E3779B97F4A7C15;
  return key | 1;
}

void Call::measure() {
  for (int64_t *count = items.data(); const Formula &axis : signature->axes) *count++ = evaluate_size(axis, nullptr);
  for (berth_launch_arg *arg = args.data(); const Parameter &array : signature->parameters) {
    if (array.is_array())
      arg->size = static_cast<uint64_t>(evaluate_size(array.extent, &array)) * berth_type_size(array.type);
    ++arg;
  }
  int64_t total = 0;
  if (!empty() &&
      (__builtin_mul_overflow(items[0], items[1], &total) || __builtin_mul_overflow(total, items[2], &total)))
    refuse(*signature, "the number of items overflows", values_in(signature->axes.back()));
}

inline int64_t Call::evaluate_size(const Formula &formula, const Parameter *array) const {
  const int64_t size = formula.evaluate(values_.data()).value_or(size_limit);
  if (size >= 0 && size < size_limit) return size;
  [&]() __attribute__((noinline, cold)) {
    refuse(*signature, array != nullptr ? "the extent of " + array->name : "the number of items", ", ", formula.text,
           size < 0 ? ", is negative" : ", overflows or is undefined", values_in(formula));
  }();
  std::unreachable();
}

std::string Call::values_in(const Formula &formula) const {
  std::vector<std::string> values;
  for (size_t i = 0; i < arg_count(); ++i)
    if (formula.uses(i)) values.push_back(concat(signature->parameters[i].name, " = ", values_[i]));
  return values.empty() ? "" : concat(" (", join(values, ", "), ")");
}

inline void Call::check_count(size_t position, int64_t count) const {
  const Parameter &array = signature->parameters[position];
  if (count < 0 || count >= size_limit)
    refuse(*signature, "the array ", array.name, " cannot have ", count, " elements");
  if (static_cast<uint64_t>(count) * berth_type_size(array.type) >= args[position].size) return;
  [&]() __attribute__((noinline, cold)) {
    refuse(*signature, is_resident(position) ? "the buffer " : "the array ", array.name, " has ", count,
           " elements, but needs ", extent(position), ": ", array.extent.text, values_in(array.extent));
  }();
}

void Call::check_buffer(size_t position) const {
  const Parameter &array = signature->parameters[position];
  check_count(position, static_cast<const BufferShape *>(args[position].value.host)->count);
  each_of(resident & ((1U << position) - 1), [&](size_t earlier) {
    const Parameter &other = signature->parameters[earlier];
    if (address(args[earlier]) == address(args[position]) && (array.is_written() || other.is_written()))
      refuse(*signature, other.name, " and ", array.name, " are the same buffer, and ",
             (array.is_written() ? array : other).name, " is written");
  });
}

void Call::check_arrays(std::span<const berth_arg> given) const {
  const std::vector<Parameter> &parameters = signature->parameters;
  for (size_t i = 0; i < given.size(); ++i) {
    const Parameter &array = parameters[i];
    if (!array.is_array()) continue;
    if (is_resident(i)) {
      check_buffer(i);
      continue;
    }
    const uint64_t element = berth_type_size(array.type);
    check_count(i, given[i].count);
    if (args[i].size == 0) continue;
    const uintptr_t start = address(args[i]);
    if (start == 0) refuse(*signature, "the array ", array.name, " is a null pointer");
    if ((start & (element - 1)) != 0)
      refuse(*signature, "the array ", array.name, " is not aligned to ", element, " bytes");
    for (size_t j = 0; j < i; ++j) {
      const Parameter &other = parameters[j];
      if (!is_host_array(j) || args[j].size == 0 || !(array.is_written() || other.is_written())) continue;
      if (start < address(args[j]) + args[j].size && address(args[j]) < start + args[i].size)
        refuse(*signature, "the arrays ", other.name, " and ", array.name, " overlap, and ",
               (array.is_written() ? array : other).name, " is written");
    }
  }
}

// Negative if the extent would be.
int64_t Call::slice_bytes(size_t array, int64_t count) const {
  // The extent of a sliced array uses the count, so one of a single step is the count.
  if (signature->parameters[array].extent.steps.size() == 1) return count * berth_type_size(args[array].type);
  std::array<int64_t, max_parameters> values;
  std::copy_n(values_.begin(), arg_count(), values.begin());
  values[signature->slice_count.value_or(0)] = count;
  const int64_t elements = signature->parameters[array].extent.evaluate(values.data()).value_or(-1);
  return elements < 0 || elements >= size_limit ? -1 : elements * berth_type_size(args[array].type);
}

bool Call::can_slice() const {
  if (!signature->slice_count) return false;
  for (size_t i = 0; i < arg_count(); ++i)
    if (signature->parameters[i].sliced && (slice_bytes(i, 0) < 0 || slice_bytes(i, 1) < slice_bytes(i, 0)))
      return false;
  return true;
}

Call Call::slice(int64_t first, int64_t count) const {
  Call part = *this;
  if (count == length()) return part;
  const size_t counter = signature->slice_count.value_or(0);
  part.values_[counter] = count;
  std::memcpy(&part.args[counter].value, &count, sizeof count);
  part.measure();
  for (size_t i = 0; i < arg_count(); ++i) {
    if (!signature->parameters[i].sliced || args[i].value.host == nullptr) continue;
    const int64_t skipped = slice_bytes(i, first) - slice_bytes(i, 0);
    if (is_resident(i)) part.args[i].offset += static_cast<uint64_t>(skipped);
    else part.args[i].value.host = static_cast<char *>(args[i].value.host) + skipped;
  }
  return part;
}

} // namespace berth
