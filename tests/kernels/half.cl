#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void needy(long n, float a, global float *x) {
  const long i = get_global_id(0);
  if (i < n) x[i] = (half)x[i] * (half)a;
}
