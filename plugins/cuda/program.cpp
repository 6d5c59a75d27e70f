#include "backend.h"

namespace berth::cuda {

// There is no export_code: the driver keeps its own cache of compiled PTX.
Program::Program(Context &context, const berth_image &image) : group{image.group[0], image.group[1], image.group[2]} {
  const Context::Scope scope(context);
  std::array<char, 1024> log{};
  std::array<CUjit_option, 2> options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void *, 2> values{log.data(), reinterpret_cast<void *>(log.size() - 1)};
  CUmodule loaded = nullptr;
  const CUresult result = cuModuleLoadDataEx(&loaded, image.bytes, options.size(), options.data(), values.data());
  check(result, "cuModuleLoadDataEx", log.data());
  module = context.own(loaded, cuModuleUnload);
  check(cuModuleGetFunction(&function, loaded, image.entry), "cuModuleGetFunction");
  check(cuFuncGetAttribute(&max_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function), "cuFuncGetAttribute");
}

} // namespace berth::cuda
