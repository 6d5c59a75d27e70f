#version 450
layout(local_size_x = 64) in;
layout(push_constant) uniform Scalars { uvec2 n; float a; uvec2 base; };
layout(binding = 0) buffer X { float x[]; };

void main() {
  uint i = base.x + gl_GlobalInvocationID.x;
  if (i < n.x) x[i] = x[i] * a + 100.0;
}
