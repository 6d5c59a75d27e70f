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
  'channel.cpp',
  'exam.cpp',
  'job.cpp',
  'main.cpp',
  'report.cpp',
  'rig.cpp',
  'rules/extension.cpp',
  'rules/launch.cpp',
  'rules/memory.cpp',
  'rules/plugin.cpp',
  'rules/results.cpp',
  'subject.cpp',
  'supervisor.cpp',
  objects: helper.extract_objects('helper/witness.cpp'),
  dependencies: [berth, cli, json],
  link_with: command_parts,
  override_options: 'optimization=0', # Its time goes to the plugin.
  build_rpath: '$ORIGIN/..',          # For a bundle.
  install: true,
  install_dir: get_option('libdir') / 'berth',
  install_rpath: '$ORIGIN/..',
)
conform_paths = [berth_conform.full_path(), conform_kernels.full_path()]
