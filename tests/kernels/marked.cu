extern "C" __global__ void marked(long n, float a, float *x) {
  const long i = blockIdx.x * long(blockDim.x) + threadIdx.x;
  if (i < n) x[i] = x[i] * a + 100;
}
