conform_kernels = custom_target(
  input: 'conform.berth',
  output: 'conform.so',
  depfile: 'conform.d',
  command: [compile_kernels, '--name', 'conform-kernels', every_image, cuda_targets],
  install: true,
  install_dir: own_folder,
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
  install_dir: own_folder,
  install_rpath: '$ORIGIN/..',
)
own_files += [berth_conform, conform_kernels]
