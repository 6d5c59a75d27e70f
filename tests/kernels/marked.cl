kernel void marked(long n, float a, global float *x) {
  const long i = get_global_id(0);
  if (i < n) x[i] = x[i] * a + 100;
}
