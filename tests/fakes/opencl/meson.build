test_needs += shared_library(
  'OpenCL',
  'shim.cpp',
  cpp_args: ['-DCL_TARGET_OPENCL_VERSION=120', '-DREAL_LOADER="@0@/libOpenCL.so.1"'.format(opencl.get_variable('libdir'))],
  dependencies: opencl.partial_dependency(compile_args: true, includes: true),
  link_args: ['-Wl,-Bsymbolic', '-Wl,--version-script=' + meson.current_source_dir() / 'versions.map'],
  link_with: script,
  soversion: '1',
)
