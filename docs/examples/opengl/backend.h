// A backend for OpenGL 4.5 compute shaders, through EGL and with no display. It runs SPIR-V by turning it into GLSL.
//
// An OpenGL context is current on one thread, so the plugin asks the host for BERTH_BACKEND_ONE_THREAD, and needs no
// lock. Each function first makes its context current there.
#pragma once

#include <berth/plugin.hpp>

#define EGL_NO_X11
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <GL/glext.h>

#include <vector>

namespace berth::opengl {

inline constexpr uint32_t max_scalar_bytes = 512;

// Throws if OpenGL has noted an error. `call` names its function.
void check(const char *call);

// GLSL 4.50 that has each array at its binding, and the scalars in the uniform buffer at binding 0.
std::string to_glsl(const berth_image &image);

struct Device : sdk::Device {
  EGLDisplay display = EGL_NO_DISPLAY;
};

struct Instance {
  explicit Instance(const berth_instance_options &options);
  static void list_drivers(berth_driver_visitor visit, void *user);

  std::vector<Device> devices;
};

class Context {
public:
  explicit Context(const Device &device);
  Context(Instance &instance, uint32_t index) : Context(instance.devices.at(index)) {}

  // Each makes it current.
  bool try_to_enter() const;
  void enter() const;

  // An owner that deletes the object in this context, whichever is current by then.
  template <class Handle, class Delete> sdk::Owner<Handle> own(Handle handle, Delete destroy) const {
    return {handle, [this, destroy](Handle owned) {
              if (try_to_enter()) destroy(owned);
            }};
  }
  sdk::Owner<GLuint> make_buffer(uint64_t size, GLbitfield flags) const;

  const Device &device;

private:
  sdk::Owner<EGLContext> handle_;
};

// Pinned memory is a buffer that stays mapped.
struct Memory {
  Memory(Context &context, uint32_t kind, uint64_t size);
  void *host() const { return mapping; }

  sdk::Owner<GLuint> buffer;
  void *mapping = nullptr;
};

class Program {
public:
  Program(Context &context, const berth_image &image);
  static uint32_t max_group_threads() { return 0; } // A shader whose group is too large does not link.
  std::string export_code() const;

  sdk::Owner<GLuint> handle;

private:
  bool restore(std::string_view code) const;
  void compile(const std::string &source) const;
  bool is_linked() const;

  Context &context_;
};

// A context has one stream of commands, which all its queues share.
struct Queue {
  explicit Queue(Context &context);
  Queue(const Queue &) = delete;
  Queue &operator=(const Queue &) = delete;
  ~Queue();
  void copy(Memory &to, uint64_t to_offset, Memory &from, uint64_t from_offset, uint64_t size) const;
  void launch(Program &program, const berth_launch &launch) const;

  Context &context;
  sdk::Owner<GLuint> scalars;
};

struct Event {
  explicit Event(Queue &queue);
  void wait(uint64_t timeout_ns) const;

  Context &context;
  sdk::Owner<GLsync> fence;
};

struct Backend {
  using Instance = opengl::Instance;
  using Context = opengl::Context;
  using Memory = opengl::Memory;
  using Program = opengl::Program;
  using Queue = opengl::Queue;
  using Event = opengl::Event;
};

} // namespace berth::opengl
