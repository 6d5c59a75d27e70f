extern "C" __global__ void saxpy(long n, float a, const float *x, float *y) {
  const long i = blockIdx.x * long(blockDim.x) + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}
