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

} // namespace

std::string to_glsl(const berth_image &image) try {
  const auto *const words = static_cast<const uint32_t *>(image.bytes);
  validate(words, image.size / 4);
  spirv_cross::CompilerGLSL compiler(words, image.size / 4);
  compiler.set_entry_point(image.entry, spv::ExecutionModelGLCompute);
  spirv_cross::CompilerGLSL::Options options;
  options.version = 450;
  // OpenGL has no push constants. For scalars, a uniform buffer has the same layout.
  options.emit_push_constant_as_uniform_buffer = true;
  compiler.set_common_options(options);
  return compiler.compile();
} catch (const spirv_cross::CompilerError &error) {
  throw Error(BERTH_ERROR_INCOMPATIBLE, concat("it cannot be put into OpenGL's GLSL: ", error.what()));
}

} // namespace berth::opengl
