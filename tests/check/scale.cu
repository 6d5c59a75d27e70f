// A library with GPU code of its own, which Berth did not build.
extern "C" __global__ void scale(float *x) { x[threadIdx.x] *= 2; }

// Has the CUDA runtime load the kernel, without launching it. Returns 0 if it could.
extern "C" int load_scale() {
  cudaFuncAttributes attributes;
  return cudaFuncGetAttributes(&attributes, scale);
}
