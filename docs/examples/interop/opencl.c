/* Berth runs a kernel on an OpenCL program's own buffer and queue. */
#include <berth/berth.h>

#include <CL/cl.h>

#include <stdio.h>
#include <stdlib.h>

static void check(berth_status status) {
  if (status == BERTH_OK) return;
  fprintf(stderr, "%s\n", berth_last_error());
  exit(1);
}

int main() {
  enum { n = 1000 };
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  if (clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != CL_SUCCESS)
    return puts("there is no OpenCL device"), 77;
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue commands = clCreateCommandQueue(context, device, 0, nullptr);
  cl_mem values = clCreateBuffer(context, CL_MEM_READ_WRITE, n * sizeof(float), nullptr, nullptr);
  berth_runtime *runtime = nullptr;
  berth_kernel *sum = nullptr;
  check(berth_open(nullptr, &runtime));
  check(berth_find_kernel(runtime, "sum", &sum));

  berth_work_queue *queue = nullptr;
  berth_buffer *x = nullptr;
  check(berth_wrap_queue(runtime, "opencl", commands, &queue));
  check(berth_wrap_buffer(runtime, "opencl", values, BERTH_F32, n, &x));

  float three = 3, total = 0;
  const berth_arg args[] = {berth_i64(n), berth_buffer_arg(x), berth_array(&total, 1, BERTH_F32)};
  clEnqueueFillBuffer(commands, values, &three, sizeof three, 0, n * sizeof(float), 0, nullptr, nullptr);
  check(berth_enqueue(queue, sum, args, 3));
  check(berth_finish(queue));

  printf("the sum is %g\n", total);
  berth_close(runtime);
  clReleaseMemObject(values);
  clReleaseCommandQueue(commands);
  clReleaseContext(context);
  return total != 3 * n;
}
