#include "backend.h"

#include <set>

namespace berth::opengl {
namespace {

constexpr uint32_t nvidia = 0x10DE, amd = 0x1002, intel = 0x8086;

template <class Function> Function *look_up(const char *name) {
  return reinterpret_cast<Function *>(eglGetProcAddress(name));
}

std::string text(const GLubyte *given) { return given != nullptr ? reinterpret_cast<const char *>(given) : ""; }

bool mentions(const char *text, const char *part) { return text != nullptr && std::string_view(text).contains(part); }

uint32_t number(GLenum name) {
  GLint value = 0;
  glGetIntegerv(name, &value);
  return static_cast<uint32_t>(value);
}

uint32_t number(GLenum name, GLuint axis) {
  GLint value = 0;
  glGetIntegeri_v(name, axis, &value);
  return static_cast<uint32_t>(value);
}

void identify(Device &device, bool is_software, const std::set<std::string> &extensions) {
  const std::string maker = text(glGetString(GL_VENDOR));
  device.name = text(glGetString(GL_RENDERER));
  device.driver = concat(maker, ", OpenGL ", text(glGetString(GL_VERSION)));
  berth_device_info &info = device.info;
  info.api_version = 1000 * number(GL_MAJOR_VERSION) + 10 * number(GL_MINOR_VERSION);
  // With the vendor and the UUID, the host knows a GPU that it also reaches through another API, or must not use.
  for (const auto &[name, id] : {std::pair{"NVIDIA", nvidia}, {"AMD", amd}, {"ATI", amd}, {"Intel", intel}})
    if (maker.starts_with(name)) info.vendor = id;
  if (extensions.contains("GL_EXT_memory_object"))
    look_up<void(GLenum, GLuint, GLubyte *)>("glGetUnsignedBytei_vEXT")(GL_DEVICE_UUID_EXT, 0,
                                                                        device.uuid.emplace().data());
  // OpenGL says neither whether a GPU is discrete nor whether it has a watchdog.
  info.kind = is_software || device.name.starts_with("llvmpipe") ? BERTH_SOFTWARE
              : info.vendor == nvidia || info.vendor == amd      ? BERTH_DISCRETE_GPU
                                                                 : BERTH_INTEGRATED_GPU;
  info.flags = info.kind == BERTH_SOFTWARE ? 0 : BERTH_DEVICE_WATCHDOG;
}

void read_limits(berth_device_info &info, const std::set<std::string> &extensions) {
  info.max_group_threads = number(GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS);
  for (GLuint axis = 0; axis < 3; ++axis) {
    info.max_group_size[axis] = number(GL_MAX_COMPUTE_WORK_GROUP_SIZE, axis);
    info.max_groups[axis] = number(GL_MAX_COMPUTE_WORK_GROUP_COUNT, axis);
  }
  info.max_shared_bytes = number(GL_MAX_COMPUTE_SHARED_MEMORY_SIZE);
  info.max_arrays =
      std::min(number(GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS), number(GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS));
  info.max_scalar_bytes = max_scalar_bytes;
  info.max_binding_bytes = number(GL_MAX_SHADER_STORAGE_BLOCK_SIZE);
  info.max_allocation_bytes = INT32_MAX; // OpenGL states none, and promises nothing after an allocation has failed.
  if (info.kind == BERTH_DISCRETE_GPU && extensions.contains("GL_NVX_gpu_memory_info"))
    info.memory_bytes = uint64_t{number(GL_GPU_MEMORY_INFO_DEDICATED_VIDMEM_NVX)} << 10;
}

// OpenGL tells nothing of a device without a context, so this makes one for a moment.
Device describe(EGLDeviceEXT handle) {
  Device device;
  // The display is never terminated: there is one for each device, which other instances and the program share.
  device.display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, handle, nullptr);
  if (eglInitialize(device.display, nullptr, nullptr) == EGL_FALSE)
    throw Error(BERTH_ERROR_ABSENT, concat("eglInitialize gave ", eglGetError()));
  const Context context(device);
  context.enter();
  std::set<std::string> extensions;
  for (GLuint i = 0, count = number(GL_NUM_EXTENSIONS); i < count; ++i)
    extensions.insert(text(glGetStringi(GL_EXTENSIONS, i)));
  const auto query = look_up<const char *(EGLDeviceEXT, EGLint)>("eglQueryDeviceStringEXT");
  identify(device, mentions(query(handle, EGL_EXTENSIONS), "EGL_MESA_device_software"), extensions);
  read_limits(device.info, extensions);
  check("glGet");

  // What SPIRV-Cross can put into OpenGL's GLSL. The host rejects an image that needs more, and names what it needs.
  device.formats = "spirv";
  device.target = "spirv1.6";
  device.features = "Shader Matrix Float64 SPV_KHR_storage_buffer_storage_class";
  if (extensions.contains("GL_ARB_gpu_shader_int64")) device.add_feature("Int64");
  return device;
}

} // namespace

Instance::Instance(const berth_instance_options &options) {
  std::array<EGLDeviceEXT, 64> handles{};
  EGLint count = 0;
  if (mentions(eglQueryString(EGL_NO_DISPLAY, EGL_EXTENSIONS), "EGL_EXT_platform_device"))
    look_up<EGLBoolean(EGLint, EGLDeviceEXT *, EGLint *)>("eglQueryDevicesEXT")(handles.size(), handles.data(), &count);
  std::string reason = "EGL lists no device";
  for (EGLint i = 0; i < count; ++i) {
    try {
      devices.push_back(describe(handles.at(i)));
    } catch (const Error &error) {
      reason = concat("EGL's device ", i, " cannot be used: ", error.what());
      options.log(options.log_user, BERTH_LOG_INFO, ("opengl: " + reason).c_str());
    }
  }
  if (devices.empty()) throw Error(BERTH_ERROR_ABSENT, reason, "install a driver that has EGL and OpenGL 4.5");
}

} // namespace berth::opengl
