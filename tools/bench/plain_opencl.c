/* The baseline of ordinary OpenCL code. */
#include "baseline.h"

#include <CL/cl.h>

#include <string.h>

enum { most = 16, threads = 64 };

static const char *source = "kernel void saxpy(long n, float a, global const float *x, global float *y) {\n"
                            "  const long i = get_global_id(0);\n"
                            "  if (i < n) y[i] += a * x[i];\n"
                            "}\n";
static char device_name[256];
static cl_context context;
static cl_command_queue queue;
static cl_kernel saxpy;
static cl_mem x, y;
static int64_t items;

static cl_device_id find_device(const char *name) {
  cl_platform_id platforms[most];
  cl_device_id devices[most];
  cl_uint platform_count = 0, count = 0;
  if (clGetPlatformIDs(most, platforms, &platform_count)) return nullptr;
  for (cl_uint p = 0; p < platform_count && p < most; ++p) {
    if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, most, devices, &count)) continue;
    for (cl_uint d = 0; d < count && d < most; ++d)
      if (clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof device_name, device_name, nullptr) == 0 &&
          strcmp(device_name, name) == 0)
        return devices[d];
  }
  return nullptr;
}

/* It keeps to the first device that it is asked about. */
static int start(const char *name) {
  if (saxpy != nullptr) return strcmp(device_name, name) != 0;
  cl_device_id device = find_device(name);
  if (device == nullptr) return 1;
  context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  queue = clCreateCommandQueue(context, device, 0, nullptr);
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  if (queue == nullptr || clBuildProgram(program, 1, &device, "", nullptr, nullptr)) return 1;
  saxpy = clCreateKernel(program, "saxpy", nullptr);
  return saxpy == nullptr;
}

static cl_mem allocate(size_t bytes) { return clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, nullptr, nullptr); }

static cl_int upload(cl_mem to, const float *from, size_t bytes) {
  return clEnqueueWriteBuffer(queue, to, CL_FALSE, 0, bytes, from, 0, nullptr, nullptr);
}

static int launch(const baseline_job *job, cl_mem input, int times) {
  const size_t group = threads, all = ((size_t)job->n + threads - 1) / threads * threads;
  int failed = clSetKernelArg(saxpy, 0, sizeof job->n, &job->n) || clSetKernelArg(saxpy, 1, sizeof job->a, &job->a) ||
               clSetKernelArg(saxpy, 2, sizeof(cl_mem), &input) || clSetKernelArg(saxpy, 3, sizeof(cl_mem), &y);
  for (int i = 0; i < times && !failed; ++i)
    failed = clEnqueueNDRangeKernel(queue, saxpy, 1, nullptr, &all, &group, 0, nullptr, nullptr);
  return failed;
}

static int prepare(const baseline_job *job, size_t bytes) {
  if (job->n == items) return 0;
  if (items != 0 && (clReleaseMemObject(x) || clReleaseMemObject(y))) return 1;
  items = job->n;
  x = allocate(bytes);
  y = allocate(bytes);
  return upload(x, job->x, bytes) || upload(y, job->y, bytes) || clFinish(queue);
}

static int turn(const baseline_job *job, size_t bytes) {
  cl_mem made = nullptr;
  switch (job->work) {
  case BASELINE_HOST_TO_HOST:
    return upload(x, job->x, bytes) || upload(y, job->y, bytes) || launch(job, x, 1) ||
           clEnqueueReadBuffer(queue, y, CL_TRUE, 0, bytes, job->y, 0, nullptr, nullptr);
  case BASELINE_NEW_BUFFER:
    made = allocate(bytes);
    return upload(made, job->x, bytes) || launch(job, made, 1) || clFinish(queue) || clReleaseMemObject(made);
  case BASELINE_LAUNCH: return launch(job, x, 1) || clFinish(queue);
  case BASELINE_CHAIN: return launch(job, x, BASELINE_CHAIN_LENGTH) || clFinish(queue);
  default: return launch(job, x, BASELINE_CHAIN_LENGTH);
  }
}

BASELINE_EXPORT double time_baseline(const baseline_job *job, uint32_t repeats) {
  if (job->work == BASELINE_GRAPH || job->device->kind == BERTH_CPU || start(job->device->name)) return 0;
  const size_t bytes = (size_t)job->n * sizeof(float);
  int failed = prepare(job, bytes);
  double seconds = 0;
  for (uint32_t i = 0; i < repeats && !failed; ++i) {
    seconds -= baseline_now();
    failed = turn(job, bytes);
    seconds += baseline_now();
    if (job->work == BASELINE_ENQUEUE) failed = failed || clFinish(queue);
  }
  return failed ? -1 : seconds / repeats;
}
