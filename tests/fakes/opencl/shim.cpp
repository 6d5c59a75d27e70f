// A libOpenCL.so.1 over the real one, scripted by FAKE_OPENCL. Its settings:
//   gpu=VENDOR (the device is a discrete GPU, with the fake CUDA's UUID)  hide=EXTENSION  driver=VERSION
//   garble=N (the N-th read of the device, and all after it, comes back changed)
#include "../shim.h"

#include <CL/cl.h>

#include <atomic>
#include <cstring>

Script &script() {
  static Script &state = *new Script("FAKE_OPENCL");
  return state;
}

namespace {

template <class T> Word answer(const Words &args, const T *value, size_t count = 1) {
  if (args[3] != 0) std::memcpy(reinterpret_cast<void *>(args[3]), value, count * sizeof(T));
  if (args[4] != 0) *reinterpret_cast<size_t *>(args[4]) = count * sizeof(T);
  return CL_SUCCESS;
}

Word amend_device(const Words &args, Word result) {
  const auto which = static_cast<cl_device_info>(args[1]);
  const auto vendor = static_cast<cl_uint>(script().number("gpu", 0));
  const std::string hidden = script().setting("hide"), driver = script().setting("driver");
  const cl_ulong none = 0, gpu = CL_DEVICE_TYPE_GPU;
  const cl_bool no = CL_FALSE;
  if (which == CL_DRIVER_VERSION && !driver.empty()) return answer(args, driver.c_str(), driver.size() + 1);
  if (which == CL_DEVICE_DOUBLE_FP_CONFIG && hidden == "cl_khr_fp64") return answer(args, &none);
  if (char *const list = reinterpret_cast<char *>(args[3]); which == CL_DEVICE_EXTENSIONS && list != nullptr) {
    if (char *const found = hidden.empty() ? nullptr : std::strstr(list, hidden.c_str()))
      std::memset(found, ' ', hidden.size());
    if (vendor != 0)
      std::string_view("cl_khr_device_uuid ").copy(list, 19); // Over the start of the first, which is always there.
  }
  if (vendor == 0) return result;
  if (which == CL_DEVICE_TYPE) return answer(args, &gpu);
  if (which == CL_DEVICE_VENDOR_ID) return answer(args, &vendor);
  if (which == CL_DEVICE_HOST_UNIFIED_MEMORY) return answer(args, &no);
  return which == 0x106A ? answer(args, std::string(16, '\xA0').data(), 16) : result;
}

} // namespace

Word amend(std::string_view name, const Words &args, Word result) {
  static std::atomic<long> reads;
  if (name == "clEnqueueReadBuffer" && ++reads >= script().number("garble", INT32_MAX)) {
    forward("clFinish", args);
    reinterpret_cast<char *>(args[5])[2] ^= 0x40;
  }
  return name == "clGetDeviceInfo" ? amend_device(args, result) : result;
}

// clang-format off
RETURNS_CODE(clGetPlatformIDs) RETURNS_CODE(clGetPlatformInfo) RETURNS_CODE(clGetDeviceIDs) RETURNS_CODE(clGetDeviceInfo)
WRITES_CODE(clCreateContext, 5) WRITES_CODE(clCreateCommandQueue, 3) WRITES_CODE(clCreateBuffer, 4)
WRITES_CODE(clCreateSubBuffer, 4) WRITES_CODE(clEnqueueMapBuffer, 9) WRITES_CODE(clCreateProgramWithSource, 4)
WRITES_CODE(clCreateProgramWithBinary, 6) WRITES_CODE(clCreateKernel, 2)
RETURNS_CODE(clBuildProgram) RETURNS_CODE(clGetProgramBuildInfo) RETURNS_CODE(clGetProgramInfo) RETURNS_CODE(clGetKernelInfo)
RETURNS_CODE(clGetKernelWorkGroupInfo) RETURNS_CODE(clSetKernelArg) RETURNS_CODE(clEnqueueWriteBuffer)
RETURNS_CODE(clEnqueueReadBuffer) RETURNS_CODE(clEnqueueCopyBuffer) RETURNS_CODE(clEnqueueNDRangeKernel)
RETURNS_CODE(clEnqueueMarkerWithWaitList) RETURNS_CODE(clFlush) RETURNS_CODE(clWaitForEvents) RETURNS_CODE(clGetEventInfo)
RETURNS_CODE(clGetMemObjectInfo) RETURNS_CODE(clGetCommandQueueInfo) RETURNS_CODE(clGetContextInfo)
PASSES(clRetainContext) PASSES(clRetainCommandQueue) PASSES(clRetainMemObject)
PASSES(clFinish) PASSES(clEnqueueUnmapMemObject) PASSES(clReleaseContext) PASSES(clReleaseCommandQueue)
PASSES(clReleaseMemObject) PASSES(clReleaseProgram) PASSES(clReleaseKernel) PASSES(clReleaseEvent)
