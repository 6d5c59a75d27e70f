#include "backend.h"

#include <cstring>

namespace berth::opengl {
namespace {

// The first line of a shader's or a program's log that has an error.
std::string complaint(GLuint object, decltype(glGetShaderInfoLog) *read) {
  std::string log(1 << 16, '\0');
  GLsizei size = 0;
  read(object, static_cast<GLsizei>(log.size()), &size, log.data());
  log.resize(size);
  const size_t error = log.find("error"), start = error == std::string::npos ? 0 : log.rfind('\n', error) + 1;
  return log.substr(start, log.find('\n', start) - start);
}

} // namespace

Program::Program(Context &context, const berth_image &image) : context_(context) {
  context.enter();
  handle = context.own(glCreateProgram(), glDeleteProgram);
  glProgramParameteri(handle.get(), GL_PROGRAM_BINARY_RETRIEVABLE_HINT, GL_TRUE);
  check("glCreateProgram");
  if (!restore({static_cast<const char *>(image.compiled), image.compiled_size})) compile(to_glsl(image));
}

bool Program::is_linked() const {
  GLint linked = GL_FALSE;
  glGetProgramiv(handle.get(), GL_LINK_STATUS, &linked);
  return linked == GL_TRUE;
}

void Program::compile(const std::string &source) const {
  const sdk::Owner<GLuint> shader = context_.own(glCreateShader(GL_COMPUTE_SHADER), glDeleteShader);
  const char *const text = source.c_str();
  glShaderSource(shader.get(), 1, &text, nullptr);
  glCompileShader(shader.get());
  GLint compiled = GL_FALSE;
  glGetShaderiv(shader.get(), GL_COMPILE_STATUS, &compiled);
  check("glCompileShader");
  if (compiled == GL_FALSE)
    throw Error(BERTH_ERROR_INCOMPATIBLE, "its GLSL does not compile: " + complaint(shader.get(), glGetShaderInfoLog));
  glAttachShader(handle.get(), shader.get());
  glLinkProgram(handle.get());
  check("glLinkProgram");
  if (!is_linked())
    throw Error(BERTH_ERROR_INCOMPATIBLE, "its GLSL does not link: " + complaint(handle.get(), glGetProgramInfoLog));
}

// Compiled code is the driver's binary, after the number of its format.
std::string Program::export_code() const {
  context_.enter();
  GLint size = 0;
  glGetProgramiv(handle.get(), GL_PROGRAM_BINARY_LENGTH, &size);
  if (size == 0) return {};
  GLenum format = 0;
  std::string code(sizeof format + size, '\0');
  glGetProgramBinary(handle.get(), size, nullptr, &format, code.data() + sizeof format);
  check("glGetProgramBinary");
  std::memcpy(code.data(), &format, sizeof format);
  return code;
}

bool Program::restore(std::string_view code) const {
  GLenum format = 0;
  if (code.size() <= sizeof format) return false;
  std::memcpy(&format, code.data(), sizeof format);
  code.remove_prefix(sizeof format);
  glProgramBinary(handle.get(), format, code.data(), static_cast<GLsizei>(code.size()));
  return glGetError() == GL_NO_ERROR && is_linked(); // A driver may refuse any binary, even its own.
}

} // namespace berth::opengl
