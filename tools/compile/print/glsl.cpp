#include "print/gpu.h"

#include "signature/words.h"

#include <algorithm>

namespace berth::compile {
namespace {

constexpr const char *types = R"(#define i32 int
#define u32 uint
#define i64 int64_t
#define u64 uint64_t
#define f32 float
#define f64 double)";

// Vulkan leaves the rounding of a conversion to half open, so it is done by hand, as in <berth/kernel/half.hpp>.
// GLSL's pow is undefined for a base that is not positive, and its atan for two zeros.
// Without AVX-512, lavapipe 22.3 gets trunc and roundEven of a double wrong, though not floor and ceil.
constexpr const char *helpers = R"(f32 from_half(u32 bits) { return unpackHalf2x16(bits).x; }
u32 to_half(f32 x) {
  u32 bits = floatBitsToUint(x), magnitude = bits & 0x7FFFFFFFu;
  precise f32 beside_half = uintBitsToFloat(magnitude) + 0.5f;
  u32 normal = min((magnitude - (112u << 23) + 0xFFFu + (magnitude >> 13 & 1u)) >> 13, 0x7C00u);
  u32 finite = magnitude < 113u << 23 ? floatBitsToUint(beside_half) - (126u << 23) : normal;
  return (magnitude > 0x7F800000u ? 0x7E00u : finite) | (bits >> 16 & 0x8000u);
}
f32 round_f16(f32 x) { return from_half(to_half(x)); }
i32 clz(u32 x) { return 31 - findMSB(x); }
f32 pow_c(f32 x, f32 y) {
  if (y == 0.0f || x == 1.0f) return 1.0f;
  f32 size = x != 0.0f ? pow(abs(x), y) : y > 0.0f ? 0.0f : uintBitsToFloat(0x7F800000u);
  return x >= 0.0f ? size : y != trunc(y) ? uintBitsToFloat(0x7FC00000u) : y * 0.5f == trunc(y * 0.5f) ? size : -size;
}
f32 trunc_c(f32 x) { return trunc(x); }
f64 trunc_c(f64 x) { return x < 0.0lf ? ceil(x) : floor(x); }
f32 rint_c(f32 x) { return roundEven(x); }
f64 rint_c(f64 x) {
  precise f64 whole = floor(abs(x)), rest = abs(x) - whole, halved = whole * 0.5lf;
  bool is_up = rest > 0.5lf || (rest == 0.5lf && floor(halved) != halved);
  return !is_up ? trunc_c(x) : x < 0.0lf ? floor(x) : ceil(x);
}
f32 atan2_c(f32 y, f32 x) { return x == 0.0f && y == 0.0f ? 0.0f : atan(y, x); }
f32 tanh_c(f32 x) { return tanh(clamp(x, -20.0f, 20.0f)); })";

constexpr std::pair<std::string_view, const char *> renamed[] = {
    {"fabs", "abs"},          {"rsqrt", "inversesqrt"}, {"trunc", "trunc_c"}, {"rint", "rint_c"},
    {"popcount", "bitCount"}, {"pow", "pow_c"},         {"atan2", "atan2_c"}, {"tanh", "tanh_c"}};

class GlslPrinter final : public GpuPrinter {
public:
  using GpuPrinter::GpuPrinter;

private:
  // A float that is swapped by its bits must be declared as an integer.
  bool is_stored_as_bits(const Variable &memory) const {
    return is_float(memory.type) &&
           std::ranges::any_of(memory.atomics, [&](const Text &op) { return op != "add" || !options_.float_atomics; });
  }
  static bool is_narrow(const Variable &memory) {
    return memory.space == Variable::global && berth_type_size(memory.type) < 4;
  }

  Text stored_type(const Variable &memory) const {
    if (is_narrow(memory))
      return options_.narrow_storage ? concat("uint", 8 * berth_type_size(memory.type), "_t") : "u32";
    return type(is_stored_as_bits(memory) ? bits_type(memory.type) : memory.type);
  }

  bool shuffles_natively() const {
    const auto is_shuffle = [](const Statement &statement) { return statement.kind == Statement::shuffle; };
    return options_.subgroups && any_statement(kernel_.body, is_shuffle);
  }

  void declare_interface() {
    Text scalars;
    size_t binding = 0;
    const auto bind = [&](const Variable &array, bool is_read_only) {
      line("layout(set = 0, binding = ", binding, ", std430) restrict ", is_read_only ? "readonly " : "",
           "buffer Buffer", binding, " { ", stored_type(array), " ", array.name, "[]; };");
      ++binding;
    };
    for (const Variable *parameter : kernel_.parameters) {
      const Type of = parameter->type;
      if (parameter->space == Variable::global) bind(*parameter, kernel_.role_of(*parameter) == BERTH_IN);
      else scalars += concat(held_as(of) == of ? type(of) : "u32", " given_", parameter->name, "; ");
    }
    if (!kernel_.assertions.empty()) bind(status_, false);
    for (size_t axis = 0; axis < kernel_.axes(); ++axis) scalars += concat("i64 base_", axis_names[axis], "; ");
    line("layout(push_constant, std430) uniform Scalars { ", scalars, "};");
  }

  Text preamble() override {
    line("#version 450");
    // Only those that the code uses become requirements of the SPIR-V.
    for (const char *extension : {"EXT_shader_explicit_arithmetic_types_int64", "EXT_shader_atomic_int64",
                                  "EXT_shader_atomic_float", "EXT_shader_16bit_storage", "EXT_shader_8bit_storage",
                                  "EXT_control_flow_attributes", "KHR_shader_subgroup_shuffle"})
      line("#extension GL_", extension, " : enable");
    line(types, "\n", helpers);
    line("layout(local_size_x = ", threads_[0], ", local_size_y = ", threads_[1], ", local_size_z = ", threads_[2],
         ") in;");
    declare_interface();
    for (const Variable &memory : shared_)
      line("shared ", stored_type(memory), " ", memory.name, "[", memory.elements(), "];");
    if (shuffles_natively()) features_.push_back(concat("SubgroupSize", kernel_.header.subgroup));
    return "void main()";
  }

  void prologue() override {
    for (const Variable *scalar : kernel_.parameters)
      if (scalar->space == Variable::plain)
        line(type(scalar->type), " ", scalar->name, " = ", widen(scalar->type, "given_" + scalar->name), ";");
  }

  // The value of a narrow type from its bits in a u32.
  static Text widen(Type of, const Text &bits) {
    if (held_as(of) == of) return bits;
    if (of == BERTH_F16) return concat("from_half(", bits, ")");
    return is_signed(of) ? concat("bitfieldExtract(i32(", bits, "), 0, ", 8 * berth_type_size(of), ")")
                         : concat("i32(", bits, ")");
  }

  // Nothing promises that neighbouring threads share a subgroup, so a kernel that shuffles numbers them by it.
  Text thread_index(size_t axis) const override {
    if (shuffles_natively())
      return concat("(gl_SubgroupID * ", kernel_.header.subgroup, "u + gl_SubgroupInvocationID)");
    return concat("gl_LocalInvocationID.", axis_names[axis]);
  }
  Text group_index(size_t axis) const override { return concat("gl_WorkGroupID.", axis_names[axis]); }
  Text barrier() const override { return "barrier();"; }
  Text unrolled() const override { return "[[unroll]]"; }
  Text cast(Type to, const Text &operand) const override { return concat(type(to), "(", operand, ")"); }
  Text declared(Type of) const override { return concat(is_float(of) ? "precise " : "", type(of)); }
  Text stored_zero(const Variable &memory) const override {
    return zero(is_stored_as_bits(memory) ? bits_type(memory.type) : memory.type);
  }

  Text literal(const Value &value) const override {
    Text text = Printer::literal(value);
    if (value.type == BERTH_F64 && text[0] == '(') text.insert(text.size() - 1, "lf");
    return text;
  }

  Text bitcast(Type to, Type from, const Text &operand) const override {
    if (is_float(to))
      return concat(to == BERTH_F32 ? "uintBitsToFloat(" : "uint64BitsToDouble(", cast(bits_type(to), operand), ")");
    return cast(to, concat(from == BERTH_F32 ? "floatBitsToUint(" : "doubleBitsToUint64(", operand, ")"));
  }

  Text function(const Text &name, Type of, const Text &arguments) const override {
    if (of == BERTH_F64 &&
        !std::ranges::contains(
            std::array{"sqrt", "rsqrt", "fabs", "floor", "ceil", "trunc", "rint", "fma", "isnan", "isinf"}, name))
      throw Error(BERTH_ERROR_ABSENT, concat("Vulkan has no ", name, " in f64"));
    const auto *const found = std::ranges::find(renamed, name, &std::pair<std::string_view, const char *>::first);
    return concat(found != std::end(renamed) ? found->second : name, "(", arguments, ")");
  }

  Text index(const Statement &statement) const { return cast(BERTH_U32, operand(statement, 0)); }
  Text place(const Statement &statement) const override { return element(statement, index(statement)); }

  // Without narrow storage: the word that holds an element, and the element's first bit in it.
  std::pair<Text, Text> packed(const Statement &statement) const {
    const uint32_t size = berth_type_size(statement.memory->type);
    return {element(statement, concat(index(statement), " / ", 4 / size, "u")),
            concat("(", index(statement), " % ", 4 / size, "u * ", 8 * size, "u)")};
  }
  static Text mask(Type of) { return berth_type_size(of) == 1 ? "0xFFu" : "0xFFFFu"; }

  Text load(const Statement &statement) override {
    const Variable &memory = *statement.memory;
    if (is_stored_as_bits(memory)) return bitcast(memory.type, bits_type(memory.type), place(statement));
    if (!is_narrow(memory)) return place(statement);
    const auto [word, shift] = packed(statement);
    return widen(memory.type, options_.narrow_storage ? cast(BERTH_U32, place(statement))
                                                      : concat(word, " >> ", shift, " & ", mask(memory.type)));
  }

  void store(const Statement &statement) override {
    const Variable &memory = *statement.memory;
    const Text given = operand(statement, 1);
    if (!is_narrow(memory))
      return line(place(statement), " = ",
                  is_stored_as_bits(memory) ? bitcast(bits_type(memory.type), memory.type, given) : given, ";");
    const Text bits = memory.type == BERTH_F16 ? concat("to_half(", given, ")")
                                               : concat("(u32(", given, ") & ", mask(memory.type), ")");
    if (options_.narrow_storage) return line(place(statement), " = ", stored_type(memory), "(", bits, ");");
    // Other threads write the rest of the word.
    const auto [word, shift] = packed(statement);
    line("atomicAnd(", word, ", ~(", mask(memory.type), " << ", shift, "));");
    line("atomicOr(", word, ", ", bits, " << ", shift, ");");
  }

  Text native_atomic(const Text &op, const Variable &memory, const Text &place, const Text &operands) const override {
    if (is_stored_as_bits(memory)) return {};
    return concat(op == "compare_exchange" ? "atomicCompSwap" : atomic_named(op), "(", place, ", ", operands, ")");
  }

  Text swap_bits(const Variable & /*memory*/, const Text &place, const Text &expected,
                 const Text &desired) const override {
    return concat("atomicCompSwap(", place, ", ", expected, ", ", desired, ")");
  }

  Text native_shuffle(Type of, const Text &value, const Text &lane) const override {
    return shuffles_natively() && berth_type_size(of) == 4 ? concat("subgroupShuffle(", value, ", u32(", lane, "))")
                                                           : "";
  }
};

} // namespace

GpuSource print_glsl(const Kernel &kernel, const GpuOptions &options) {
  return GlslPrinter(kernel, options).print_kernel();
}

} // namespace berth::compile
