# The two backends are meant to be built against an installed SDK. They are built here too, to be tested and linted.
template_plugin = shared_library('berth-template', 'template.c', c_args: c99, dependencies: abi, link_args: plugin_exports, name_prefix: '')
opengl_needs = []
foreach name : ['egl', 'opengl', 'SPIRV-Tools']
  opengl_needs += dependency(name, required: get_option('examples'), disabler: true)
endforeach
foreach name : ['spirv-cross-glsl', 'spirv-cross-core']
  opengl_needs += cpp.find_library(name, static: true, required: get_option('examples'), disabler: true)
endforeach
opengl_plugin = shared_library(
  'berth-opengl',
  'opengl/context.cpp',
  'opengl/drivers.cpp',
  'opengl/instance.cpp',
  'opengl/plugin.cpp',
  'opengl/program.cpp',
  'opengl/queue.cpp',
  'opengl/translate.cpp',
  dependencies: [abi, opengl_needs],
  link_args: plugin_exports,
  name_prefix: '',
)

# project/ is a user's project, which tests/install builds in each way. Its programs are built here too, to be linted.
project_pack = custom_target(
  input: 'project/kernels.berth',
  output: ['kernels.o', 'kernels.h'],
  depfile: 'kernels.d',
  command: [compile_kernels, '--header', '@OUTPUT1@', '--formats', 'cpu'],
)
foreach suffix : ['c', 'cpp']
  executable('project-' + suffix, 'project/main.' + suffix, project_pack, c_args: c99, dependencies: berth, link_language: 'cpp')
endforeach

# Each example program, and the arguments with which the tests run it.
examples = {}
stb = dependency('stb', include_type: 'system', static: true, required: get_option('examples'))
if not stb.found()
  subdir_done()
endif

foreach source : ['squares.c', 'mandelbrot.c', 'compact.cpp', 'heat.cpp']
  name = source.split('.')[0]
  pack = custom_target(
    input: name + '.berth',
    output: [name + '.o', name + '.h'],
    depfile: name + '.d',
    command: [compile_kernels, '--header', '@OUTPUT1@', every_image, cuda_targets],
  )
  examples += {name: [executable(name, source, pack, dependencies: [berth, stb], link_language: 'cpp'), []]}
endforeach
subdir('halide')
subdir('interop')
subdir('mpi')
subdir('native')

picture = custom_target(
  output: 'sample.png',
  command: [examples['mandelbrot'][0], '@OUTPUT@'],
  env: {'BERTH_DEVICES': 'reference'},
  build_by_default: true,
)
examples += {'blur': [executable('blur', 'blur.c', dependencies: [berth, stb]), [picture, 'blurred.jpg']]}
