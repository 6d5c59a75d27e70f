#define ITEM (blockIdx.x * long(blockDim.x) + threadIdx.x)

extern "C" __global__ void no_tail_guard(long, const float *x, float *y) { y[ITEM] = x[ITEM]; }

extern "C" __global__ void native_reads_past(long n, const float *x, float *y) {
  if (ITEM < n) y[ITEM] = x[ITEM + 1];
}

extern "C" __global__ void illegal(long, float *y) {
  if (ITEM == 0) y[1L << 44] = 1;
}
