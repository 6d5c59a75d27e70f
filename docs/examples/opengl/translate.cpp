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

// Mesa 22.3 refuses a shift whose count has 64 bits, so such a count is narrowed.
class Translator : public spirv_cross::CompilerGLSL {
public:
  using CompilerGLSL::CompilerGLSL;

private:
  void emit_instruction(const spirv_cross::Instruction &instruction) override {
    using Type = spirv_cross::SPIRType;
    const uint16_t op = instruction.op;
    const uint32_t *const words = stream(instruction); // The result's type, the result, and the operands.
    if (op < spv::OpShiftRightLogical || op > spv::OpShiftLeftLogical || expression_type(words[3]).width != 64)
      return CompilerGLSL::emit_instruction(instruction);
    const Type &result = get<Type>(words[0]);
    const auto cast = [&](Type::BaseType base, uint32_t width, const std::string &value) {
      Type type = result;
      type.basetype = base;
      type.width = width;
      return concat(type_to_glsl(type), "(", value, ")");
    };
    const Type::BaseType shifted = op == spv::OpShiftRightArithmetic ? spirv_cross::to_signed_basetype(result.width)
                                                                     : spirv_cross::to_unsigned_basetype(result.width);
    const std::string shift =
        concat(cast(shifted, result.width, to_expression(words[2])), op == spv::OpShiftLeftLogical ? " << " : " >> ",
               cast(Type::UInt, 32, to_expression(words[3])));
    emit_op(words[0], words[1], cast(result.basetype, result.width, shift), false);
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
