// From Vulkan's SPIR-V, which OpenGL cannot load, to OpenGL's GLSL.
#include "backend.h"

#include <spirv-tools/libspirv.hpp>
#include <spirv_cross/spirv_glsl.hpp>

namespace berth::opengl {
namespace {

// SPIRV-Cross trusts its input.
void validate(const uint32_t *words, size_t count) {
  spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_3);
  std::string complaint;
  tools.SetMessageConsumer([&](auto, auto, const auto &, const char *message) { complaint = message; });
  if (!tools.Validate(words, count))
    throw Error(BERTH_ERROR_INCOMPATIBLE, "it is not valid SPIR-V: " + complaint.substr(0, complaint.find('\n')));
}

// NVIDIA's driver 580 gives nonsense for a double that is made from unpackHalf2x16's result.
constexpr const char *half_functions = R"(float berth_from_half(uint bits) {
  uint size = bits & 0x7FFFu;
  uint wide = size < 0x400u ? floatBitsToUint(float(size) * 5.9604644775390625e-8)
                            : (size << 13) + (size < 0x7C00u ? 0x38000000u : 0x70000000u);
  return uintBitsToFloat(wide | (bits & 0x8000u) << 16);
}
vec2 berth_from_halves(uint bits) { return vec2(berth_from_half(bits), berth_from_half(bits >> 16)); }
#define unpackHalf2x16 berth_from_halves)";

// It also converts a float to 64 bits by way of 32.
constexpr const char *wide_function = R"(uint64_t berth_to_64_bits(double x) {
  double size = trunc(abs(x)), high = floor(size * (1.0lf / 4294967296.0lf));
  uint64_t bits = packUint2x32(uvec2(uint(size - high * 4294967296.0lf), uint(high)));
  return x < 0.0lf ? 0ul - bits : bits;
})";

// SPIRV-Cross's GLSL, less what a driver is known to get wrong. Each detour is taken on every driver, so that a test on
// any one covers it.
class Translator : public spirv_cross::CompilerGLSL {
public:
  Translator(const uint32_t *words, size_t count) : CompilerGLSL(words, count) {
    add_header_line(half_functions);
    if (std::ranges::count(get_declared_capabilities(), spv::CapabilityInt64) != 0) add_header_line(wide_function);
    for (uint32_t id = 0, bound = get_current_id_bound(); id < bound; ++id)
      if (auto *const table = maybe_get<Constant>(id); table != nullptr && is_signed_array(table->constant_type))
        for (spirv_cross::ConstantID &element : table->subconstants) element = without_sign(element);
  }

private:
  using Type = spirv_cross::SPIRType;
  using Constant = spirv_cross::SPIRConstant;

  void emit_instruction(const spirv_cross::Instruction &instruction) override {
    const uint16_t op = instruction.op;
    uint32_t *const words = stream_mutable(instruction); // The result's type, the result, and the operands.
    if (op >= spv::OpShiftRightLogical && op <= spv::OpShiftLeftLogical && expression_type(words[3]).width == 64)
      return emit_shift(op, words);
    if ((op == spv::OpConvertFToU || op == spv::OpConvertFToS) && get<Type>(words[0]).width == 64)
      return emit_conversion(words);
    for (uint32_t i = 2; op == spv::OpCompositeConstruct && is_signed_array(words[0]) && i < instruction.length; ++i)
      words[i] = without_sign(words[i]);
    if (op == spv::OpStore && is_element(words[0])) words[1] = without_sign(words[1]);
    // Taken from an array that type_to_glsl has made unsigned, it must fail to compile rather than lose its sign.
    if (op == spv::OpCompositeExtract && get<Type>(words[0]).basetype == Type::Int64)
      forced_temporaries.insert(words[1]);
    CompilerGLSL::emit_instruction(instruction);
  }

  std::string cast(Type type, Type::BaseType base, uint32_t width, const std::string &value) {
    type.basetype = base;
    type.width = width;
    return concat(type_to_glsl(type, 0), "(", value, ")");
  }

  // Mesa 22.3 refuses a shift whose count has 64 bits.
  void emit_shift(uint16_t op, const uint32_t *words) {
    const Type &result = get<Type>(words[0]);
    const Type::BaseType shifted = op == spv::OpShiftRightArithmetic ? spirv_cross::to_signed_basetype(result.width)
                                                                     : spirv_cross::to_unsigned_basetype(result.width);
    const std::string shift =
        concat(cast(result, shifted, result.width, to_expression(words[2])),
               op == spv::OpShiftLeftLogical ? " << " : " >> ", cast(result, Type::UInt, 32, to_expression(words[3])));
    emit_op(words[0], words[1], cast(result, result.basetype, result.width, shift), false);
  }

  void emit_conversion(const uint32_t *words) {
    const Type &result = get<Type>(words[0]);
    std::string parts;
    for (uint32_t i = 0; i < result.vecsize; ++i)
      parts +=
          concat(i != 0 ? ", " : "", "berth_to_64_bits(double(",
                 result.vecsize == 1 ? to_expression(words[2]) : to_extract_component_expression(words[2], i), "))");
    emit_op(words[0], words[1], cast(result, result.basetype, 64, parts), false);
  }

  // NVIDIA's driver 580 cannot compile a local array of int64_t. So arrays are unsigned, and a load restores the sign.
  std::string type_to_glsl(const Type &type, uint32_t id) override {
    Type declared = type;
    if (type.basetype == Type::Int64 && !type.array.empty()) declared.basetype = Type::UInt64;
    return CompilerGLSL::type_to_glsl(declared, id);
  }

  bool is_signed_array(uint32_t type) const {
    return get<Type>(type).basetype == Type::Int64 && !get<Type>(type).array.empty();
  }

  bool is_element(uint32_t pointer) const {
    const auto *const chain = maybe_get<spirv_cross::SPIRExpression>(pointer);
    return chain != nullptr && chain->expression.ends_with(']');
  }

  // For what goes into such an array: that driver keeps only 32 bits when it converts a literal.
  uint32_t without_sign(uint32_t value) {
    if (maybe_get<Constant>(value) == nullptr) return value;
    Constant literal = get<Constant>(value);
    Type type = get<Type>(literal.constant_type);
    if (type.basetype != Type::Int64 || !type.array.empty()) return value;
    type.basetype = Type::UInt64;
    const uint32_t first = ir.increase_bound_by(2);
    literal.constant_type = first;
    set<Type>(first, type);
    set<Constant>(first + 1, literal);
    return first + 1;
  }

  void cast_from_variable_load(uint32_t source, std::string &value, const Type &type) override {
    CompilerGLSL::cast_from_variable_load(source, value, type);
    if (type.basetype == Type::Int64 && type.array.empty()) value = cast(type, Type::Int64, 64, value);
  }
};

} // namespace

std::string to_glsl(const berth_image &image) try {
  const auto *const words = static_cast<const uint32_t *>(image.bytes);
  validate(words, image.size / 4);
  Translator compiler(words, image.size / 4);
  compiler.set_entry_point(image.entry, spv::ExecutionModelGLCompute);
  Translator::Options options;
  options.version = 450;
  // OpenGL has no push constants. For scalars, a uniform buffer has the same layout.
  options.emit_push_constant_as_uniform_buffer = true;
  compiler.set_common_options(options);
  return compiler.compile();
} catch (const spirv_cross::CompilerError &error) {
  throw Error(BERTH_ERROR_INCOMPATIBLE, concat("it cannot be put into OpenGL's GLSL: ", error.what()));
}

} // namespace berth::opengl
