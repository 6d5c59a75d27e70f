# What libberth, its helper and berth-compile all stand on. api/meson.build has libberth itself.
host_headers = include_directories('.', 'include')
boost = dependency('boost', version: '>= 1.74', include_type: 'system')
# Static, so that libberth needs only the C runtime.
compression = [dependency('libzstd', static: true), dependency('liblz4', static: true)]

subdir('formats')
subdir('check')
subdir('halide')
core_library = static_library(
  'core',
  'execution/pool.cpp',
  'execution/recording.cpp',
  'loading/bound_thread.cpp',
  'loading/discovery.cpp',
  'loading/driver.cpp',
  'loading/log.cpp',
  'loading/manifest.cpp',
  'loading/plugin.cpp',
  'loading/survey.cpp',
  'matching/description.cpp',
  'matching/filter.cpp',
  'matching/fit.cpp',
  'matching/image.cpp',
  'matching/launcher.cpp',
  'matching/match.cpp',
  'matching/seats.cpp',
  'matching/target.cpp',
  'matching/transfers.cpp',
  'os/child.cpp',
  'os/file.cpp',
  'os/guest.cpp',
  'os/pages.cpp',
  'os/process.cpp',
  'os/shared.cpp',
  'signature/call.cpp',
  'signature/formula.cpp',
  'signature/signature.cpp',
  'signature/words.cpp',
  check_sources,
  format_sources,
  cpp_args: '-DBOOST_DLL_USE_STD_FS',
  dependencies: [abi, boost, compression, json, threads],
  gnu_symbol_visibility: 'inlineshidden',
  include_directories: host_headers,
  pic: true,
)
core = declare_dependency(
  link_with: core_library,
  include_directories: host_headers,
  dependencies: [abi, threads, dependency('dl')],
)

helper = executable(
  'berth-helper',
  'helper/main.cpp',
  'helper/queue.cpp',
  'helper/server.cpp',
  'helper/witness.cpp',
  dependencies: core,
  install: true,
  install_dir: own_folder,
)
own_files += helper

install_subdir('include/berth', install_dir: get_option('includedir'))
