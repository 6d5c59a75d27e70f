native_pack = custom_target(
  input: 'scale.berth',
  output: 'scale.so',
  depfile: 'scale.d',
  command: [compile_kernels, every_image, '--cuda-targets', 'sm_75'],
  build_by_default: true,
)
examples += {'native': [berth_command, ['verify', 'scale', '--pack', native_pack]]}
