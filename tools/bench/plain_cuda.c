/* The baseline of ordinary CUDA driver code. */
#include "baseline.h"
#include "saxpy_fatbin.h"

#include <cuda.h>

#include <string.h>

enum { threads = 256 };

static CUcontext context;
static CUfunction saxpy;
static CUstream stream;
static CUgraphExec graph;
static CUdeviceptr x, y;
static int64_t items;

static int start(const char *name) {
  int count = 0;
  if (context != nullptr || cuInit(0) || cuDeviceGetCount(&count)) return context == nullptr;
  for (CUdevice device = 0; device < count && context == nullptr; ++device) {
    char found[256];
    if (cuDeviceGetName(found, sizeof found, device) == 0 && strcmp(found, name) == 0)
      cuDevicePrimaryCtxRetain(&context, device);
  }
  CUmodule module = nullptr;
  return context == nullptr || cuCtxPushCurrent(context) || cuModuleLoadData(&module, saxpy_fatbin) ||
         cuModuleGetFunction(&saxpy, module, "saxpy") || cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING) ||
         cuCtxPopCurrent(&context);
}

static CUresult launch(const baseline_job *job, CUdeviceptr input, CUstream on) {
  void *args[] = {(void *)&job->n, (void *)&job->a, &input, &y};
  return cuLaunchKernel(saxpy, (unsigned)((job->n + threads - 1) / threads), 1, 1, threads, 1, 1, 0, on, args, nullptr);
}

static int launch_chain(const baseline_job *job) {
  for (int i = 0; i < BASELINE_CHAIN_LENGTH; ++i)
    if (launch(job, x, stream)) return 1;
  return 0;
}

static int prepare(const baseline_job *job, size_t bytes) {
  if (job->n == items) return 0;
  if (items != 0 && (cuMemFree(x) || cuMemFree(y) || cuGraphExecDestroy(graph))) return 1;
  items = job->n;
  CUgraph captured = nullptr;
  return cuMemAlloc(&x, bytes) || cuMemAlloc(&y, bytes) || cuMemcpyHtoD(x, job->x, bytes) ||
         cuMemcpyHtoD(y, job->y, bytes) || cuCtxSynchronize() ||
         cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL) || launch_chain(job) ||
         cuStreamEndCapture(stream, &captured) || cuGraphInstantiateWithFlags(&graph, captured, 0) ||
         cuGraphDestroy(captured);
}

static int turn(const baseline_job *job, size_t bytes) {
  CUdeviceptr made = 0;
  switch (job->work) {
  case BASELINE_HOST_TO_HOST:
    return cuMemcpyHtoD(x, job->x, bytes) || cuMemcpyHtoD(y, job->y, bytes) || launch(job, x, nullptr) ||
           cuMemcpyDtoH(job->y, y, bytes);
  case BASELINE_NEW_BUFFER:
    return cuMemAlloc(&made, bytes) || cuMemcpyHtoD(made, job->x, bytes) || launch(job, made, nullptr) ||
           cuStreamSynchronize(nullptr) || cuMemFree(made);
  case BASELINE_LAUNCH: return launch(job, x, stream) || cuStreamSynchronize(stream);
  case BASELINE_CHAIN: return launch_chain(job) || cuStreamSynchronize(stream);
  case BASELINE_ENQUEUE: return launch_chain(job);
  default: return cuGraphLaunch(graph, stream) || cuStreamSynchronize(stream);
  }
}

BASELINE_EXPORT double time_baseline(const baseline_job *job, uint32_t repeats) {
  if (job->device->kind > BERTH_INTEGRATED_GPU || start(job->device->name) || cuCtxPushCurrent(context)) return 0;
  const size_t bytes = (size_t)job->n * sizeof(float);
  int failed = prepare(job, bytes);
  double seconds = 0;
  for (uint32_t i = 0; i < repeats && !failed; ++i) {
    seconds -= baseline_now();
    failed = turn(job, bytes);
    seconds += baseline_now();
    if (job->work == BASELINE_ENQUEUE) failed = failed || cuStreamSynchronize(stream);
  }
  return cuCtxPopCurrent(&context) || failed ? -1 : seconds / repeats;
}
