# How other projects find Berth: installed, through pkg-config or CMake, or as a Meson subproject.

# The installed files find the prefix from their own place, so that an install can be moved.
steps_up = []
foreach _ : get_option('libdir').split('/')
  steps_up += '..'
endforeach
foreach name, folder : {
  'berth.pc': 'pkgconfig',
  'berth-plugin.pc': 'pkgconfig',
  'BerthConfig.cmake': 'cmake/Berth',
  'BerthConfigVersion.cmake': 'cmake/Berth',
}
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'libdir_to_prefix': '/'.join(steps_up),
      'bindir': get_option('bindir'),
      'includedir': get_option('includedir'),
      'libdir': get_option('libdir'),
      'soversion': meson.project_version().split('.')[0],
      'version': meson.project_version(),
    },
    install_dir: get_option('libdir') / folder,
  )
endforeach
install_data('BerthKernels.cmake', install_dir: get_option('libdir') / 'cmake/Berth')

# libberth links neither its helper nor its plugins. Through this, building one program that uses it builds them too.
runtime_parts = [helper]
foreach _, plugin : plugins
  runtime_parts += plugin
endforeach
runtime_built = custom_target(output: 'runtime-built', command: ['touch', '@OUTPUT@'], depends: runtime_parts)

meson.override_dependency('berth', declare_dependency(dependencies: berth, sources: runtime_built, link_args: ['-lstdc++', '-lm']))
meson.override_dependency('berth-plugin', declare_dependency(dependencies: abi, link_args: plugin_exports))
meson.override_find_program('berth-compile', berth_compile)

# A parent project asks for this by its name.
kernels = generator(
  berth_compile,
  arguments: [
    ['@INPUT@', '-o', '@OUTPUT0@', '--header', '@OUTPUT1@', '--depfile', '@DEPFILE@'],
    [kernel_toolchain, every_image, cuda_targets, '@EXTRA_ARGS@'],
  ],
  output: ['@BASENAME@.o', '@BASENAME@.h'],
  depfile: '@BASENAME@.d',
)
