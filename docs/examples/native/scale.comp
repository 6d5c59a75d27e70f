#version 450
layout(local_size_x = 128) in;
layout(push_constant) uniform Scalars { uvec2 n; float a; };   // an i64 is a uvec2 or an int64_t
layout(binding = 0) buffer X { float x[]; };                   // the k-th array is binding k

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < n.x) x[i] *= a;
}
