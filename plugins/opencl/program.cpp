#include "backend.h"

namespace berth::opencl {
namespace {

cl_int build(const Context &context, cl_program program) {
  return clBuildProgram(program, 1, &context.device.handle, context.device.build_options.c_str(), nullptr, nullptr);
}

// Holds null if the driver will not take it.
sdk::Owner<cl_program> from_binary(const Context &context, const berth_image &image) {
  const auto *binary = static_cast<const unsigned char *>(image.compiled);
  const size_t size = image.compiled_size;
  cl_program created =
      clCreateProgramWithBinary(context.handle.get(), 1, &context.device.handle, &size, &binary, nullptr, nullptr);
  if (created == nullptr) return {};
  sdk::Owner<cl_program> program(created, clReleaseProgram);
  if (build(context, created) != CL_SUCCESS) return {};
  return program;
}

sdk::Owner<cl_program> from_source(const Context &context, const berth_image &image) {
  std::string_view text = static_cast<const char *>(image.bytes);
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  const char *source = text.data();
  auto program = make("clCreateProgramWithSource", clReleaseProgram, clCreateProgramWithSource, context.handle.get(),
                      1U, &source, nullptr);
  const cl_int result = build(context, program.get());
  if (result == CL_BUILD_PROGRAM_FAILURE) {
    std::string log = query_text(clGetProgramBuildInfo, program.get(), context.device.handle,
                                 cl_program_build_info{CL_PROGRAM_BUILD_LOG});
    throw Error(BERTH_ERROR_INCOMPATIBLE, "it does not compile: " + log.erase(log.find_last_not_of('\n') + 1));
  }
  check(result, "clBuildProgram");
  return program;
}

} // namespace

Program::Program(Context &context, const berth_image &image) : group{image.group[0], image.group[1], image.group[2]} {
  if (image.compiled != nullptr) program = from_binary(context, image);
  if (program.get() == nullptr) program = from_source(context, image);
  kernel = make("clCreateKernel", clReleaseKernel, clCreateKernel, program.get(), image.entry);

  // The host cannot see through macros, so these two are checked again here.
  cl_uint count = 0;
  check(clGetKernelInfo(kernel.get(), CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr), "clGetKernelInfo");
  if (count != image.parameter_count)
    throw Error(BERTH_ERROR_INCOMPATIBLE,
                concat("its entry point takes ", count, " parameters, not ", image.parameter_count));
  const auto group_info = [&](cl_kernel_work_group_info which, auto &value) {
    check(clGetKernelWorkGroupInfo(kernel.get(), context.device.handle, which, sizeof value, &value, nullptr),
          "clGetKernelWorkGroupInfo");
  };
  std::array<size_t, 3> required{};
  group_info(CL_KERNEL_COMPILE_WORK_GROUP_SIZE, required);
  if (required[0] != 0 && required != group)
    throw Error(BERTH_ERROR_INCOMPATIBLE, "its reqd_work_group_size is not the group that was stated for it");
  group_info(CL_KERNEL_WORK_GROUP_SIZE, max_threads);
}

std::string Program::export_code() const {
  size_t size = 0;
  check(clGetProgramInfo(program.get(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr), "clGetProgramInfo");
  std::string binary(size, '\0');
  char *destination = binary.data();
  check(clGetProgramInfo(program.get(), CL_PROGRAM_BINARIES, sizeof destination, &destination, nullptr),
        "clGetProgramInfo");
  return binary;
}

} // namespace berth::opencl
