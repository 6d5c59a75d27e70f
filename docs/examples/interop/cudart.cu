// A cudart program and Berth take turns on one buffer and one stream, with no copy and no wait between them.
#include <berth/berth.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

__global__ void count_up(int n, float *x) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = i % 1000;
}

__global__ void add_one(int n, float *x) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] += 1;
}

static void check(berth_status status) {
  if (status != BERTH_OK) std::fprintf(stderr, "%s\n", berth_last_error()), std::exit(1);
}

int main() {
  constexpr int n = 1 << 24;
  float *x = nullptr;
  cudaStream_t stream = nullptr;
  if (cudaMalloc(&x, n * sizeof(float)) != cudaSuccess || cudaStreamCreate(&stream) != cudaSuccess)
    return std::puts("there is no CUDA device"), 77;
  berth_runtime *runtime = nullptr;
  berth_kernel *saxpy = nullptr;
  check(berth_open(nullptr, &runtime));
  check(berth_find_kernel(runtime, "saxpy", &saxpy));

  berth_work_queue *queue = nullptr;
  berth_buffer *theirs = nullptr, *ours = nullptr;
  void *y = nullptr;
  check(berth_wrap_queue(runtime, "cuda", stream, &queue));
  check(berth_wrap_buffer(runtime, "cuda", x, BERTH_F32, n, &theirs)); // The program's memory, for Berth.
  check(berth_create_buffer(runtime, BERTH_F32, n, &ours));
  check(berth_share_buffer(ours, "cuda:0", &y)); // Berth's memory, for the program.

  const berth_arg args[] = {berth_i64(n), berth_f32(2), berth_buffer_arg(theirs), berth_buffer_arg(ours)};
  count_up<<<n / 256, 256, 0, stream>>>(n, x);
  check(berth_enqueue(queue, saxpy, args, 4));
  add_one<<<n / 256, 256, 0, stream>>>(n, static_cast<float *>(y));
  check(berth_finish(queue));

  std::vector<float> result(n);
  cudaMemcpy(result.data(), y, n * sizeof(float), cudaMemcpyDeviceToHost);
  int wrong = 0;
  for (int i = 0; i < n; ++i) wrong += result[i] != 2 * (i % 1000) + 1;
  std::printf("%d of %d are wrong\n", wrong, n);
  berth_close(runtime);
  cudaStreamDestroy(stream);
  return wrong != 0 || cudaFree(x) != cudaSuccess;
}
