# Only the header is used, which finds the plugins' own saxpy.
saxpy_header = custom_target(
  input: '../../../plugins/kernels/saxpy.berth',
  output: ['standard.so', 'standard.h'],
  depfile: 'standard.d',
  command: [compile_kernels, '--name', 'standard', '--header', '@OUTPUT1@', '--formats', 'opencl-c'],
)[1]
executable(
  'interfaces',
  'main.cpp',
  'in_c.c',
  'in_cpp.cpp',
  saxpy_header,
  dependencies: [berth, cli11],
)
