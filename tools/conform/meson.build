conform_formats = ['cpu', 'reference', 'opencl-c']
conform_flags = []
if 'vulkan' in plugins
  conform_formats += 'spirv'
endif
if 'cuda' in plugins
  conform_formats += ['cubin', 'ptx']
  conform_flags += ['--nvcc', nvcc.full_path(), cuda_targets]
endif
conform_kernels = custom_target(
  input: 'conform.berth',
  output: 'conform.so',
  depfile: 'conform.d',
  command: [compile_kernels, '--name', 'conform-kernels', '--formats', ','.join(conform_formats), conform_flags],
  install: true,
  install_dir: get_option('libdir') / 'berth',
)

berth_conform = executable(
  'berth-conform',
  'exam.cpp',
  'job.cpp',
  'main.cpp',
  'rig.cpp',
  'rules/extension.cpp',
  'rules/launch.cpp',
  'rules/memory.cpp',
  'rules/plugin.cpp',
  'rules/results.cpp',
  'subject.cpp',
  'supervisor.cpp',
  objects: [
    berth_command.extract_objects('command.cpp', 'compare.cpp', 'table.cpp', 'verification.cpp', 'workload.cpp'),
    helper.extract_objects('helper/witness.cpp'),
  ],
  dependencies: [berth, core, json],
  override_options: 'optimization=0', # Its time goes to the plugin.
  build_rpath: '$ORIGIN/..',          # For a bundle.
  install: true,
  install_dir: get_option('libdir') / 'berth',
  install_rpath: '$ORIGIN/..',
)
conform_paths = [berth_conform.full_path(), conform_kernels.full_path()]
