test_needs += shared_library(
  'vulkan',
  'shim.cpp',
  cpp_args: '-DREAL_LOADER="@0@/libvulkan.so.1"'.format(vulkan.get_variable('libdir')),
  dependencies: vulkan.partial_dependency(compile_args: true, includes: true),
  link_args: '-Wl,-Bsymbolic',
  link_with: script,
  soversion: '1',
)
