project(
  'berth',
  'c',
  'cpp',
  version: '0.1.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=c99', 'cpp_std=c++20', 'buildtype=release', 'optimization=2', 'warning_level=3', 'libdir=lib'],
)

cpp = meson.get_compiler('cpp')
add_project_arguments('-DBERTH_VERSION="@0@"'.format(meson.project_version()), language: 'cpp')
if get_option('fuzzers')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'cpp')
endif
threads = dependency('threads')
json = dependency('nlohmann_json', include_type: 'system')
cli11 = dependency('CLI11', include_type: 'system')

# The build tree has the layout of an install, by symbolic links, so that its programs find their plugins and headers.
link_script = find_program('tools/scripts/link')

subdir('abi')
subdir('host')
subdir('tools/cli')
subdir('tools/compile')
subdir('cpu_reference')
subdir('host/api')
subdir('plugins')
subdir('tools/command')
subdir('tools/conform')
subdir('tools/bench')
subdir('docs/examples')
subdir('tests')
