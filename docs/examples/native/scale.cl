// OpenCL C is one file, with no #include.
kernel void scale(long n, float a, global float *x) {
  const long i = get_global_id(0);
  if (i < n) x[i] *= a;
}
