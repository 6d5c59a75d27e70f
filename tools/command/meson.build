fmt = dependency('fmt', include_type: 'system').partial_dependency(compile_args: true, includes: true)

berth_command = executable(
  'berth',
  'bench.cpp',
  'check.cpp',
  'check_output.cpp',
  'command.cpp',
  'compare.cpp',
  'devices.cpp',
  'explain.cpp',
  'kernels.cpp',
  'latency.cpp',
  'main.cpp',
  'run.cpp',
  'table.cpp',
  'verify.cpp',
  'workload.cpp',
  cpp_args: '-DFMT_HEADER_ONLY',
  dependencies: [berth, cli11, fmt, json, kernel_headers, threads],
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'),
)
