kernel void no_tail_guard(long n, global const float *x, global float *y) { y[get_global_id(0)] = x[get_global_id(0)]; }

kernel void native_reads_past(long n, global const float *x, global float *y) {
  if (get_global_id(0) < n) y[get_global_id(0)] = x[get_global_id(0) + 1];
}

kernel void illegal(long n, global float *y) {
  if (get_global_id(0) == 0) y[1L << 44] = 1;
}
