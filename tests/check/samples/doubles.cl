/* Needs fp64, and has a fallback for fp16. */
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

// The kernel's "name" is scale.
__kernel __attribute__((reqd_work_group_size(64, 1, 1))) void scale(long n, __global double *x) {
  if (get_global_id(0) < n) x[get_global_id(0)] *= 2;
}
