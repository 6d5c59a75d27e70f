/* The baseline for `berth bench`'s time to a first result: one small saxpy, as ordinary driver code does it. */
#include "saxpy_fatbin.h"

#include <cuda.h>

#include <stdio.h>

enum { items = 1024, threads = 256 };

int main() {
  static float x[items], y[items];
  for (int i = 0; i < items; ++i) x[i] = y[i] = (float)i;
  long n = items;
  float a = 2;
  CUdevice device = 0;
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUfunction saxpy = nullptr;
  CUdeviceptr device_x = 0, device_y = 0;
  void *args[] = {&n, &a, &device_x, &device_y};
  if (cuInit(0) || cuDeviceGet(&device, 0) || cuDevicePrimaryCtxRetain(&context, device) || cuCtxPushCurrent(context) ||
      cuModuleLoadData(&module, saxpy_fatbin) || cuModuleGetFunction(&saxpy, module, "saxpy") ||
      cuMemAlloc(&device_x, sizeof x) || cuMemAlloc(&device_y, sizeof y) || cuMemcpyHtoD(device_x, x, sizeof x) ||
      cuMemcpyHtoD(device_y, y, sizeof y) ||
      cuLaunchKernel(saxpy, items / threads, 1, 1, threads, 1, 1, 0, nullptr, args, nullptr) ||
      cuMemcpyDtoH(y, device_y, sizeof y) || y[items - 1] != 3 * x[items - 1])
    return 1;
  return puts("cuda:0") < 0 || fflush(stdout) != 0;
}
