#version 450
// Needs ImageQuery, which Berth does not ask a device for.
layout(local_size_x = 8) in;
layout(binding = 0, rgba8) uniform writeonly image2D picture;

void main() { imageStore(picture, imageSize(picture) - 1, vec4(1)); }
