examples += {'tensors': [executable('tensors', 'tensors.cpp', dependencies: berth), []]}

if 'opencl' in plugins
  examples += {'opencl interop': [executable('opencl', 'opencl.c', dependencies: [berth, backends['opencl']['dependencies']]), []]}
endif

if 'cuda' in plugins
  cudart_object = custom_target(
    input: 'cudart.cu',
    output: 'cudart.o',
    depfile: 'cudart.d',
    command: [
      nvcc_command, '-c', '@INPUT@', '-o', '@OUTPUT@', '-MD', '-MF', '@DEPFILE@', '-arch=sm_75', '-Xcompiler=-fPIC',
      '-I' + meson.project_source_root() / 'host/include', '-I' + meson.project_source_root() / 'abi/include',
    ],
  )
  cudart = cpp.find_library('cudart_static', dirs: toolkit / 'lib64')
  examples += {'cudart interop': [executable('cudart', cudart_object, dependencies: [berth, cudart, threads], link_language: 'cpp'), []]}
endif
