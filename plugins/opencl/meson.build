opencl = dependency('OpenCL', required: get_option('opencl'))
if not opencl.found()
  subdir_done()
endif

backends += {
  'opencl': {
    'sources': files('context.cpp', 'drivers.cpp', 'error.cpp', 'instance.cpp', 'native.cpp', 'plugin.cpp', 'program.cpp', 'queue.cpp'),
    'dependencies': [opencl, declare_dependency(compile_args: '-DCL_TARGET_OPENCL_VERSION=120')],
    'compile': ['--formats', 'opencl-c'],
  },
}
