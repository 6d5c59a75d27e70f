if 'vulkan' in plugins
  test_needs += custom_target(input: 'marked.comp', output: 'marked.spv', command: [glslc, '@INPUT@', '-o', '@OUTPUT@'])
endif
if 'cuda' in plugins
  foreach output, flags : {
    'saxpy-sm_80.cubin': ['-cubin', '-arch=sm_80'],
    'saxpy-sm_90.cubin': ['-cubin', '-arch=sm_90'],
    'saxpy-sm_90a.cubin': ['-cubin', '-arch=sm_90a'],
    'saxpy.ptx': ['-ptx', '-arch=compute_80'],
    'saxpy.fatbin': ['-fatbin', '-gencode=arch=compute_80,code=[sm_80,compute_80]', '-gencode=arch=compute_90,code=sm_90'],
    'saxpy-packed.fatbin': ['-fatbin', '-arch=sm_90', '-Xfatbin=-compress-all'],
  }
    test_needs += custom_target(input: plain_saxpy, output: output, command: [nvcc_command, flags, '@INPUT@', '-o', '@OUTPUT@'])
  endforeach

  # The CUDA plugin as it would be with nothing but an sm_80 cubin.
  only_sm_80 = custom_target(
    input: ['../../plugins/kernels/saxpy.berth', '../../plugins/cuda/manifest.json'],
    output: 'only-sm_80.o',
    depfile: 'only-sm_80.d',
    command: [
      compile_kernels,
      ['--backend', '@INPUT1@', '--symbol', 'berth_plugin', '--nvcc', nvcc.full_path()],
      ['--formats', 'cubin', '--cuda-targets', 'sm_80'],
    ],
  )
  test_needs += shared_library(
    'only-sm_80',
    backends['cuda']['sources'],
    only_sm_80,
    dependencies: [abi, backends['cuda']['dependencies']],
    link_args: plugin_exports,
    name_prefix: '',
  )
endif

random_programs = custom_target(output: 'random.berth', command: [find_program('random_programs.py'), '@OUTPUT@', '1', '6'])
foreach name, source : {
  'language': 'language.berth',
  'natives': 'natives.berth',
  'faults': 'faults.berth',
  'random': random_programs,
}
  test_needs += custom_target(
    input: source,
    output: name + '.so',
    depfile: name + '.d',
    command: [compile_kernels, every_image, '--cuda-targets', 'sm_75,sm_90'],
  )
endforeach

linked_pack = custom_target(
  input: '../../docs/examples/squares.berth',
  output: 'squares.o',
  depfile: 'squares.d',
  command: [compile_kernels, '--formats', 'cpu'],
)
