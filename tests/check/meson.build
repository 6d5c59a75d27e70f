sample_pack = custom_target(
  input: '../../docs/examples/squares.berth',
  output: 'pack.o',
  depfile: 'pack.d',
  command: [compile_kernels, '--formats', 'cuda' in plugins ? 'opencl-c,cubin' : 'opencl-c', '--cuda-targets', 'sm_75'] +
           ('cuda' in plugins ? ['--nvcc', nvcc.full_path()] : []),
)
sample_tools = 'vulkan' in plugins ? ['--glslc', glslc.full_path()] : []
foreach each : 'cuda' in plugins ? [nvcc.full_path()] + get_option('other_nvcc') : []
  sample_tools += ['--nvcc', each]
endforeach
samples = custom_target(
  input: sample_pack,
  output: 'samples-built',
  command: [find_program('samples.py'), '@OUTPUT@', '@INPUT@', sample_tools],
  depend_files: [
    'samples/conv.signature',
    'samples/devices.filter',
    'samples/doubles.cl',
    'samples/doubles.comp',
    'samples/helper.survey',
    'samples/picture.comp',
    'samples/report.json',
    'samples/reverse.berth',
    'samples/two.targets',
    'scale.cu',
  ],
)
test_needs += samples

test(
  'parsers',
  seeded_parsers,
  args: meson.current_build_dir() / 'samples',
  depends: samples,
  env: {'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1'},
  suite: 'host',
  timeout: 300,
)

check_tests = files('../suites/check.cpp', '../suites/check_input.cpp', '../suites/check_nvcc.cpp', '../suites/check_peers.cpp')
check_runs = {
  'check': ['check', {}, 'host'],
  'cuobjdump': ['cuobjdump', {}, 'host'],
  'gpu-loads': ['gpu-loads', {'BERTH_TEST_DEVICE': 'cuda/gpu'}, 'gpu'],
}
