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
  }

private:
  using Type = spirv_cross::SPIRType;

  void emit_instruction(const spirv_cross::Instruction &instruction) override {
    const uint16_t op = instruction.op;
    const uint32_t *const words = stream(instruction); // The result's type, the result, and the operands.
    if (op >= spv::OpShiftRightLogical && op <= spv::OpShiftLeftLogical && expression_type(words[3]).width == 64)
      return emit_shift(op, words);
    if ((op == spv::OpConvertFToU || op == spv::OpConvertFToS) && get<Type>(words[0]).width == 64)
      return emit_conversion(words);
    CompilerGLSL::emit_instruction(instruction);
  }

  std::string cast(Type type, Type::BaseType base, uint32_t width, const std::string &value) {
    type.basetype = base;
    type.width = width;
    return concat(type_to_glsl(type), "(", value, ")");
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

  // NVIDIA's driver 580 does not link a local array of int64_t, and keeps only 32 bits of a constant that is stored in
  // one of uint64_t. So a local array of anything that wide holds pairs of words. This gives its type, or null.
  const Type *wide_array_at(uint32_t pointer) {
    const spirv_cross::SPIRVariable *const variable = pointer != 0 ? maybe_get_backing_variable(pointer) : nullptr;
    if (variable == nullptr) return nullptr;
    const Type &type = get_variable_data_type(*variable);
    const bool is_local =
        variable->storage == spv::StorageClassFunction || variable->storage == spv::StorageClassPrivate;
    return is_local && !type.array.empty() && type.width == 64 && type.vecsize == 1 ? &type : nullptr;
  }

  // Applies packInt2x32, unpackDouble2x32 or the like to what is loaded or stored.
  void repack(const char *verb, uint32_t pointer, std::string &value, const Type &type) {
    if (wide_array_at(pointer) == nullptr) return;
    if (!type.array.empty() || maybe_get_backing_variable(pointer)->statically_assigned)
      throw spirv_cross::CompilerError("it copies or initialises a local array of 64-bit elements as a whole");
    const char *const kind = type.basetype == Type::Int64 ? "Int" : type.basetype == Type::UInt64 ? "Uint" : "Double";
    value = concat(verb, kind, "2x32(", value, ")");
  }

  using CompilerGLSL::variable_decl;
  std::string variable_decl(const Type &type, const std::string &name, uint32_t id) override {
    if (type.array.empty() || wide_array_at(id) == nullptr) return CompilerGLSL::variable_decl(type, name, id);
    return concat(type.basetype == Type::Int64 ? "ivec2 " : "uvec2 ", name, type_to_array_glsl(type));
  }

  void cast_from_variable_load(uint32_t source, std::string &value, const Type &type) override {
    CompilerGLSL::cast_from_variable_load(source, value, type);
    repack("pack", source, value, type);
  }

  void cast_to_variable_store(uint32_t target, std::string &value, const Type &type) override {
    CompilerGLSL::cast_to_variable_store(target, value, type);
    repack("unpack", target, value, type);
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
