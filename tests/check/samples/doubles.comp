#version 450
// Needs Float64, and binds what a kernel of Berth's may not.
layout(local_size_x = 512) in;
layout(set = 1, binding = 0) uniform Factor { double factor; };
layout(binding = 1) buffer X { double x[]; };
shared double held[512];

void main() {
  held[gl_LocalInvocationIndex] = x[gl_GlobalInvocationID.x];
  barrier();
  x[gl_GlobalInvocationID.x] = factor * held[511 - gl_LocalInvocationIndex];
}
