project(
  'berth',
  'c',
  'cpp',
  version: '0.1.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=c99', 'cpp_std=c++20', 'buildtype=release', 'optimization=2', 'warning_level=3', 'libdir=lib'],
)

cpp = meson.get_compiler('cpp')
if meson.is_subproject() and get_option('cpp_std') != 'c++20' # Newer Meson lets a parent's -Dcpp_std replace ours.
  add_project_dependencies(declare_dependency(compile_args: '-std=c++20'), language: 'cpp')
endif
add_project_arguments('-DBERTH_VERSION="@0@"'.format(meson.project_version()), language: 'cpp')
if get_option('fuzzers')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'cpp')
endif
threads = dependency('threads')
json = dependency('nlohmann_json', include_type: 'system')
cli11 = dependency('CLI11', include_type: 'system')

# As a subproject, Berth is only the library, its plugins and berth-compile, unless more is asked for.
with_command = get_option('command').disable_auto_if(meson.is_subproject()).allowed()
wanted = {}
foreach part : ['examples', 'tests']
  wish = get_option(part).disable_auto_if(meson.is_subproject())
  wanted += {part: wish.require(with_command, error_message: 'they run the berth command; set the option `command` too').allowed()}
endforeach

# berth/, beside libberth, and the programs and libraries that are installed there.
own_folder = get_option('libdir') / 'berth'
own_files = []

# The build tree has the layout of an install, by symbolic links, so that its programs find their plugins and headers.
link_script = find_program('tools/scripts/link')

subdir('abi')
subdir('host')
subdir('tools/cli')
subdir('tools/compile')
subdir('cpu_reference')
subdir('host/api')
subdir('plugins')
subdir('tools/package')
if with_command
  subdir('tools/command')
  subdir('tools/conform')
  subdir('tools/bench')
endif
if wanted['examples'] or wanted['tests'] # The tests use the example backends.
  subdir('docs/examples')
endif
if wanted['tests']
  subdir('tests')
endif

own_paths = []
foreach file : own_files
  own_paths += file.full_path()
endforeach
run_command(link_script, berth_folder, own_paths, check: true)
