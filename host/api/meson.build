libberth = shared_library(
  'berth',
  'boundary.cpp',
  'check.cpp',
  'explain.cpp',
  'inventory.cpp',
  'run.cpp',
  'runtime.cpp',
  '../execution/cache.cpp',
  '../execution/context.cpp',
  '../execution/in_place.cpp',
  '../execution/lane.cpp',
  '../execution/partial_sums.cpp',
  '../execution/staged.cpp',
  '../runtime/device.cpp',
  '../runtime/dispatch.cpp',
  '../runtime/explain.cpp',
  '../runtime/inventory.cpp',
  '../runtime/kernel.cpp',
  '../runtime/listing.cpp',
  '../runtime/runtime.cpp',
  '../runtime/settings.cpp',
  '../runtime/source.cpp',
  '../worker/helper.cpp',
  '../worker/line.cpp',
  '../worker/probe.cpp',
  '../worker/proxy.cpp',
  reference_sources,
  dependencies: [core, dependency('libxxhash').partial_dependency(compile_args: true, includes: true)],
  gnu_symbol_visibility: 'inlineshidden',
  # nodelete: the pool's threads may still be in this code when the program calls dlclose.
  link_args: ['-Wl,-z,nodelete', '-Wl,--version-script=' + meson.current_source_dir() / 'libberth.map'],
  link_depends: 'libberth.map',
  version: meson.project_version(),
  install: true,
)
berth = declare_dependency(link_with: libberth, include_directories: '../include', dependencies: abi)

berth_folder = meson.current_build_dir() / 'berth'

configure_file(
  input: 'berth.pc.in',
  output: 'berth.pc',
  configuration: pkgconfig_values,
  install_dir: get_option('libdir') / 'pkgconfig',
)
