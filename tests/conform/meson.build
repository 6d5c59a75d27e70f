broken = shared_library(
  'broken',
  'broken.cpp',
  dependencies: abi,
  link_args: plugin_exports,
  name_prefix: '',
  override_options: 'optimization=0',
)
test_needs += [berth_conform, conform_kernels, template_plugin, broken]
if not is_disabler(opengl_plugin)
  test_needs += opengl_plugin
endif

# Faults in how it is linked.
broken_object = broken.extract_objects('broken.cpp')
test_needs += shared_library('exports-all', objects: broken_object, link_language: 'cpp', name_prefix: '')
test_needs += shared_library(
  'links-libberth',
  objects: broken_object,
  link_args: [plugin_exports, '-Wl,--no-as-needed', libberth.full_path()],
  link_depends: libberth,
  link_language: 'cpp',
  name_prefix: '',
)

conform_tests = files('../suites/conform.cpp')
conform_runs = {'conform': ['conform', {}, 'host']}
foreach backend : ['cpu', 'cuda', 'opencl', 'vulkan', 'opengl']
  conform_runs += {'conform ' + backend: ['conform-' + backend, {}, 'software']}
endforeach
