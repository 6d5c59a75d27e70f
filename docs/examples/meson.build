# Each example, and the arguments with which the tests run it.
examples = {}
stb = dependency('stb', include_type: 'system', static: true, required: get_option('examples'))
if not stb.found()
  subdir_done()
endif

example_flags = 'cuda' in plugins ? ['--nvcc', nvcc.full_path()] : []
foreach source : ['squares.c', 'mandelbrot.c', 'compact.cpp', 'heat.cpp']
  name = source.split('.')[0]
  pack = custom_target(
    input: name + '.berth',
    output: [name + '.o', name + '.h'],
    depfile: name + '.d',
    command: [compile_kernels, '--header', '@OUTPUT1@', example_flags],
  )
  examples += {name: [executable(name, source, pack, dependencies: [berth, stb], link_language: 'cpp'), []]}
endforeach

picture = custom_target(
  output: 'sample.png',
  command: [examples['mandelbrot'][0], '@OUTPUT@'],
  env: {'BERTH_DEVICES': 'reference'},
  build_by_default: true,
)
examples += {'blur': [executable('blur', 'blur.c', dependencies: [berth, stb]), [picture, 'blurred.jpg']]}
