project(
  'berth',
  'c',
  'cpp',
  version: '0.1.0',
  meson_version: '>= 1.0',
  default_options: ['buildtype=release', 'optimization=2', 'warning_level=3', 'libdir=lib'],
)

cpp = meson.get_compiler('cpp')
foreach language, standard : {'c': 'c23', 'cpp': 'c++23'}
  compiler = meson.get_compiler(language)
  if compiler.version().version_compare(compiler.get_id() == 'clang' ? '< 22' : '< 16')
    error('Berth needs GCC 16 or Clang 22, and @0@ is version @1@; put a newer one on the PATH, or name it in CC and CXX'.format(
      compiler.cmd_array()[-1], compiler.version()))
  endif
  # Meson 1.0 does not know these standards by name, and a parent project's choice must not replace them.
  add_project_dependencies(declare_dependency(compile_args: '-std=' + standard), language: language)
endforeach
c99 = '-std=c99' # For the programs that show that the public headers need no more.

# What is shipped must load where the C++ runtime is older than the compiler's. Only C crosses between Berth's files, so
# each has a private copy of what it uses. -lgcc does that for the arithmetic of libgcc_s, and leaves its unwinder shared.
# The sanitizers replace parts of the shared libstdc++.
sanitized = get_option('b_sanitize') != 'none'
if not sanitized
  add_project_link_arguments('-static-libstdc++', '-lgcc', '-Wl,--exclude-libs,libstdc++.a,--gc-sections', language: 'cpp')
endif
# Unlike the older RPATH, which some linkers still write, a RUNPATH does not redirect the drivers' own libraries.
add_project_link_arguments('-Wl,--enable-new-dtags', language: ['c', 'cpp'])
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
