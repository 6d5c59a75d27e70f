// Each group of 256 threads covers a tile of 1024 items.
extern "C" __global__ void scale(long n, float a, float *x) {
  const long start = blockIdx.x * 1024L, end = min(start + 1024, n);
  for (long i = start + threadIdx.x; i < end; i += blockDim.x) x[i] *= a;
}
