# A project of its own, which needs of Berth only the installed SDK.
project(
  'berth-opengl',
  'cpp',
  meson_version: '>= 1.0',
  default_options: ['buildtype=release', 'warning_level=3'],
)

sdk = dependency('berth-plugin')
cpp23 = declare_dependency(compile_args: '-std=c++23') # Meson 1.0 does not know it by name.
# Static, so that the plugin needs nothing where it runs but the driver. Only its C API has a pkg-config file.
cpp = meson.get_compiler('cpp')
spirv_cross = [cpp.find_library('spirv-cross-glsl', static: true), cpp.find_library('spirv-cross-core', static: true)]

shared_library(
  'berth-opengl',
  'context.cpp',
  'drivers.cpp',
  'instance.cpp',
  'plugin.cpp',
  'program.cpp',
  'queue.cpp',
  'translate.cpp',
  dependencies: [sdk, cpp23, dependency('egl'), dependency('opengl'), dependency('SPIRV-Tools'), spirv_cross],
  link_args: ['-static-libstdc++', '-lgcc'],
  name_prefix: '',
  install: true,
  install_dir: sdk.get_variable('plugindir'),
)
