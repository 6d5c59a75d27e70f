// The fake's memory, modules and streams. It runs saxpy and conv3x3 itself, and only traces nbody and last_item.
#include "driver.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>

struct CUfunc_st {
  std::string name;
};
struct CUmod_st {
  CUfunc_st function;
};
struct CUstream_st {
  CUcontext context;
};
struct CUevent_st {};

namespace {

// A stream that has been given a host function holds its next upload back until something has to come after that.
std::map<CUstream, std::function<void()>> &held_back() {
  static auto &uploads = *new std::map<CUstream, std::function<void()>>;
  return uploads;
}

Needs on_a_stream() { return fake().script.number("old", 0) != 0 ? a_context : initialisation; }

uintptr_t allocate(size_t size) {
  const auto address = reinterpret_cast<uintptr_t>(std::memset(std::malloc(size), 0xCD, size));
  fake().allocations[address] = size;
  return address;
}

int release(uintptr_t address) {
  if (fake().allocations.erase(address) != 1) std::abort();
  for (CUctx_st &device : fake().devices) device.memory.erase(address);
  std::free(reinterpret_cast<void *>(address));
  return 0;
}

// Both ends must be memory that the driver has allocated or registered.
CUresult copy(const char *name, uintptr_t to, uintptr_t from, size_t size, CUstream stream) {
  return call(name, a_context, [&] {
    if (!is_allocated(to, size) || !is_allocated(from, size)) std::abort();
    if (held_back().contains(stream) && !held_back()[stream])
      return held_back()[stream] =
                 [=] { std::memcpy(reinterpret_cast<void *>(to), reinterpret_cast<void *>(from), size); },
             0;
    catch_up(stream);
    Script::trace("copied " + std::to_string(size) + " bytes");
    std::memcpy(reinterpret_cast<void *>(to), reinterpret_cast<void *>(from), size);
    *reinterpret_cast<char *>(to) ^=
        static_cast<char>(name == std::string("cuMemcpyDtoHAsync") ? fake().script.number("garble", 0) : 0);
    return 0;
  });
}

int check_image(const char *image) {
  const int sm = context_stack().back()->gpu.sm;
  if (std::memcmp(image, "\177ELF", 4) != 0) {
    const char *const target = std::strstr(image, ".target sm_");
    Script::trace("loaded ptx");
    return target != nullptr && std::atoi(target + 11) <= sm ? 0 : CUDA_ERROR_INVALID_PTX;
  }
  const int built = static_cast<unsigned char>(image[image[8] == 7 ? 48 : 49]);
  Script::trace("loaded sm_" + std::to_string(built));
  return built / 10 == sm / 10 && built <= sm ? 0 : CUDA_ERROR_NO_BINARY_FOR_GPU;
}

template <class T> T argument(void **args, int position) { return *static_cast<T *>(args[position]); }

float *array(void **args, int position, int64_t count) {
  if (!is_allocated(argument<uintptr_t>(args, position), count * sizeof(float))) std::abort();
  return argument<float *>(args, position);
}

void saxpy(void **args, int64_t base) {
  const auto n = argument<int64_t>(args, 0);
  if (fake().unfinished) fake().unfinished(base != 0 ? base : INT64_MAX); // A base of 0 starts another call.
  fake().unfinished = [=, a = argument<float>(args, 1), x = array(args, 2, n), y = array(args, 3, n)](int64_t end) {
    for (int64_t i = base; i < std::min(end, n); ++i) y[i] += a * x[i];
  };
}

void conv3x3(void **args) {
  const int64_t width = argument<int32_t>(args, 0), height = argument<int32_t>(args, 1);
  const float *const src = array(args, 2, width * height), *const taps = array(args, 3, 9);
  float *const dst = array(args, 4, width * height);
  for (int64_t i = 0; i < width * height; ++i) {
    dst[i] = 0;
    for (int t = 0; t < 9; ++t)
      dst[i] += taps[t] * src[std::clamp(i / width + t / 3 - 1, 0L, height - 1) * width +
                              std::clamp(i % width + t % 3 - 1, 0L, width - 1)];
  }
}

} // namespace

int catch_up(CUstream stream) {
  if (const auto held = held_back().extract(stream); held && held.mapped()) held.mapped()();
  return 0;
}

size_t parameter_count(CUfunction function) {
  return function->name == "berth_conv3x3" ? 7 : function->name == "saxpy" ? 4 : 5;
}

int run_kernel(CUfunction function, unsigned groups, void **args) {
  if (groups == 0 || groups > fake().script.number("grid", INT32_MAX)) return CUDA_ERROR_INVALID_VALUE;
  if (function->name == "berth_saxpy") saxpy(args, argument<int64_t>(args, 4));
  else if (function->name == "saxpy") saxpy(args, 0);
  else if (function->name == "berth_conv3x3") conv3x3(args);
  else if (function->name == "berth_last_item") Script::trace("base " + std::to_string(argument<int64_t>(args, 2)));
  else if (function->name != "berth_nbody") return CUDA_ERROR_NOT_SUPPORTED;
  Script::trace("groups " + std::to_string(groups));
  if (access(fake().script.setting("slow").c_str(), F_OK) == 0) usleep(60000);
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size) {
  return call("cuMemAlloc", a_context, [&] {
    size_t used = size;
    for (const auto &[start, length] : context_stack().back()->memory) used += length;
    if (used > static_cast<size_t>(fake().script.number("memory", 12L << 30)) + (64 << 10))
      return CUDA_ERROR_OUT_OF_MEMORY;
    *address = allocate(size);
    context_stack().back()->memory[*address] = size;
    return CUDA_SUCCESS;
  });
}
CUresult cuMemHostAlloc(void **address, size_t size, unsigned /*flags*/) {
  return call("cuMemHostAlloc", a_context, [&] { return *address = reinterpret_cast<void *>(allocate(size)), 0; });
}
CUresult cuMemHostRegister(void *address, size_t size, unsigned /*flags*/) {
  return call("cuMemHostRegister", a_context, [&] {
    return fake().allocations.emplace(reinterpret_cast<uintptr_t>(address), size).second
               ? CUDA_SUCCESS
               : CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
  });
}
CUresult cuMemHostUnregister(void *address) {
  return call("cuMemHostUnregister", a_context,
              [&] { return fake().allocations.erase(reinterpret_cast<uintptr_t>(address)), 0; });
}
CUresult cuMemHostGetDevicePointer(CUdeviceptr *mapped, void *address, unsigned /*flags*/) {
  return call("cuMemHostGetDevicePointer", a_context,
              [&] { return *mapped = reinterpret_cast<uintptr_t>(address), 0; });
}
CUresult cuMemFree(CUdeviceptr address) {
  return call("cuMemFree", a_context, [&] { return release(address); });
}
CUresult cuMemFreeHost(void *address) {
  return call("cuMemFreeHost", a_context, [&] { return release(reinterpret_cast<uintptr_t>(address)); });
}
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *which, void **values, CUdeviceptr address) {
  return call("cuPointerGetAttributes", initialisation, [&] {
    for (CUctx_st &device : fake().devices) {
      auto found = device.memory.upper_bound(address);
      if (found == device.memory.begin() || (--found, address >= found->first + found->second)) continue;
      std::map<int, std::pair<uint64_t, size_t>> facts{
          {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, {CU_MEMORYTYPE_DEVICE, 4}},
          {CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, {&device - fake().devices.data(), 4}},
          {CU_POINTER_ATTRIBUTE_CONTEXT, {reinterpret_cast<uintptr_t>(&device), 8}},
          {CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, {found->first, 8}},
          {CU_POINTER_ATTRIBUTE_RANGE_SIZE, {found->second, 8}}};
      for (unsigned i = 0; i < count; ++i) std::memcpy(values[i], &facts.at(which[i]).first, facts.at(which[i]).second);
    }
    return 0;
  });
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
  return copy("cuMemcpyHtoDAsync", to, reinterpret_cast<uintptr_t>(from), size, stream);
}
CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream stream) {
  return copy("cuMemcpyDtoHAsync", reinterpret_cast<uintptr_t>(to), from, size, stream);
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return copy("cuMemcpyDtoDAsync", to, from, size, stream);
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned /*count*/, CUjit_option * /*options*/,
                            void ** /*values*/) {
  return call("cuModuleLoadDataEx", a_context, [&] {
    const int result = check_image(static_cast<const char *>(image));
    return *module = result == 0 ? new CUmod_st : nullptr, result;
  });
}
CUresult cuModuleUnload(CUmodule module) {
  return call("cuModuleUnload", a_context, [&] { return delete module, 0; });
}
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  return call("cuModuleGetFunction", a_context,
              [&] { return module->function.name = name, *function = &module->function, 0; });
}
CUresult cuFuncGetAttribute(int *value, CUfunction_attribute /*which*/, CUfunction /*function*/) {
  return call("cuFuncGetAttribute", a_context,
              [&] { return *value = static_cast<int>(fake().script.number("threads", 1024)), 0; });
}

CUresult cuLaunchKernel(CUfunction function, unsigned groups, unsigned /*y*/, unsigned /*z*/, unsigned /*block_x*/,
                        unsigned /*block_y*/, unsigned /*block_z*/, unsigned /*shared*/, CUstream stream, void **args,
                        void ** /*extra*/) {
  return call("cuLaunchKernel", on_a_stream(), [&] { return catch_up(stream), run_kernel(function, groups, args); });
}

CUresult cuStreamCreate(CUstream *stream, unsigned /*flags*/) {
  return call("cuStreamCreate", a_context, [&] { return *stream = new CUstream_st{context_stack().back()}, 0; });
}
CUresult cuStreamGetCtx(CUstream stream, CUcontext *context) {
  return call("cuStreamGetCtx", initialisation, [&] { return *context = stream->context, 0; });
}
CUresult cuLaunchHostFunc(CUstream stream, CUhostFn /*function*/, void * /*user*/) {
  return call("cuLaunchHostFunc", a_context, [&] { return catch_up(stream), held_back()[stream] = {}, 0; });
}
CUresult cuStreamSynchronize(CUstream stream) {
  return call("cuStreamSynchronize", a_context, [&] { return catch_up(stream); });
}
CUresult cuCtxSynchronize() {
  return call("cuCtxSynchronize", a_context, [] {
    while (!held_back().empty()) catch_up(held_back().begin()->first);
    return 0;
  });
}
CUresult cuStreamDestroy(CUstream stream) {
  return call("cuStreamDestroy", a_context, [&] { return delete stream, 0; });
}
CUresult cuEventCreate(CUevent *event, unsigned /*flags*/) {
  return call("cuEventCreate", a_context, [&] { return *event = new CUevent_st, 0; });
}
CUresult cuEventRecord(CUevent /*event*/, CUstream stream) {
  return call("cuEventRecord", on_a_stream(), [&] { return catch_up(stream); });
}
CUresult cuEventQuery(CUevent /*event*/) {
  return call("cuEventQuery", on_a_stream(), [] { return 0; });
}
CUresult cuEventSynchronize(CUevent /*event*/) {
  return call("cuEventSynchronize", on_a_stream(), [] { return 0; });
}
CUresult cuEventDestroy(CUevent event) {
  return call("cuEventDestroy", a_context, [&] { return delete event, 0; });
}
