#include "backend.h"

namespace berth::opengl {

void check(const char *call) {
  const GLenum code = glGetError();
  if (code == GL_NO_ERROR) return;
  if (code == GL_OUT_OF_MEMORY) throw Error(BERTH_ERROR_OUT_OF_MEMORY, concat(call, ": the device is out of memory"));
  if (code == GL_CONTEXT_LOST) throw Error(BERTH_ERROR_DEVICE_LOST, concat(call, ": the device was reset"));
  throw Error(BERTH_ERROR_DRIVER, concat(call, " gave OpenGL error ", code));
}

Context::Context(const Device &device) : device(device) {
  eglBindAPI(EGL_OPENGL_API);
  // Only a context that asks for it hears of a reset, and not every driver can tell.
  for (const EGLint on_reset : {EGL_LOSE_CONTEXT_ON_RESET, EGL_NO_RESET_NOTIFICATION}) {
    const EGLint wanted[] = {EGL_CONTEXT_MAJOR_VERSION,
                             4,
                             EGL_CONTEXT_MINOR_VERSION,
                             5,
                             EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY,
                             on_reset,
                             EGL_NONE};
    EGLContext made = eglCreateContext(device.display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, wanted);
    if (made == EGL_NO_CONTEXT) continue;
    handle_ = {made, [display = device.display](EGLContext owned) {
                 // One that is still current would live on.
                 if (eglGetCurrentContext() == owned)
                   eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
                 eglDestroyContext(display, owned);
               }};
    return;
  }
  throw Error(BERTH_ERROR_DRIVER, concat("it has no OpenGL 4.5 context (eglCreateContext gave ", eglGetError(), ")"),
              "update its driver");
}

bool Context::try_to_enter() const {
  return eglGetCurrentContext() == handle_.get() ||
         eglMakeCurrent(device.display, EGL_NO_SURFACE, EGL_NO_SURFACE, handle_.get()) == EGL_TRUE;
}

void Context::enter() const {
  if (!try_to_enter()) throw Error(BERTH_ERROR_DEVICE_LOST, concat("eglMakeCurrent gave ", eglGetError()));
}

sdk::Owner<GLuint> Context::make_buffer(uint64_t size, GLbitfield flags) const {
  if (size > device.info.max_allocation_bytes)
    throw Error(BERTH_ERROR_OUT_OF_MEMORY,
                concat("a buffer cannot have ", size, " bytes; the limit is ", device.info.max_allocation_bytes));
  enter();
  GLuint name = 0;
  glCreateBuffers(1, &name);
  sdk::Owner<GLuint> buffer = own(name, [](GLuint owned) { glDeleteBuffers(1, &owned); });
  glNamedBufferStorage(name, static_cast<GLsizeiptr>(size), nullptr, flags);
  check("glNamedBufferStorage");
  return buffer;
}

Memory::Memory(Context &context, uint32_t kind, uint64_t size) {
  constexpr GLbitfield mapped = GL_MAP_READ_BIT | GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
  buffer = context.make_buffer(size, kind == BERTH_MEMORY_PINNED ? mapped | GL_CLIENT_STORAGE_BIT : 0);
  if (kind != BERTH_MEMORY_PINNED) return;
  mapping = glMapNamedBufferRange(buffer.get(), 0, static_cast<GLsizeiptr>(size), mapped);
  check("glMapNamedBufferRange");
}

} // namespace berth::opengl
