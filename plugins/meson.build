# Each backend's folder adds its entry here if its SDK is present.
backends = {}
subdir('cuda')
subdir('opencl')
subdir('vulkan')
subdir('cpu')

cuda_targets = get_option('cubins').length() > 0 ? ['--cuda-targets', ','.join(get_option('cubins'))] : []
plugins = {}
plugin_paths = []
foreach name, backend : backends
  images = custom_target(
    input: ['kernels/standard.berth', name / 'manifest.json'],
    output: name + '-images.o',
    depfile: name + '-images.d',
    command: [compile_kernels, '--backend', '@INPUT1@', '--symbol', 'berth_plugin', backend['compile'], cuda_targets],
  )
  plugin = shared_library(
    'berth-' + name,
    backend['sources'],
    images,
    dependencies: [abi, backend['dependencies']],
    gnu_symbol_visibility: 'inlineshidden',
    link_args: plugin_exports,
    name_prefix: '',
    install: true,
    install_dir: own_folder / 'plugins',
  )
  plugins += {name: plugin}
  plugin_paths += plugin.full_path()
endforeach
run_command(link_script, berth_folder / 'plugins', plugin_paths, check: true)

# The arguments with which berth-compile makes an image for each of these plugins, and each image that needs no SDK.
every_image = ['--formats', 'reference,cpu,opencl-c']
foreach _, backend : backends
  every_image += backend['compile']
endforeach

foreach name, needs : {
  'cuda': 'the CUDA toolkit (nvcc on the PATH)',
  'opencl': 'ocl-icd-opencl-dev',
  'vulkan': 'libvulkan-dev, glslc and spirv-tools',
  'cpu': '-Dcpu=enabled',
}
  absence = get_option(name).disabled() ? 'turned off' : 'left out; it needs ' + needs
  summary(name, name in plugins ? 'built' : absence, section: 'Plugins')
endforeach
