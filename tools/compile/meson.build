kernel_headers = declare_dependency(include_directories: 'include', dependencies: abi)
install_subdir('include/berth', install_dir: get_option('includedir'))
run_command(
  link_script,
  meson.current_build_dir() / '../include/berth',
  meson.current_source_dir() / 'include/berth/kernel',
  meson.project_source_root() / 'abi/include/berth/abi',
  meson.project_source_root() / 'abi/include/berth/sdk',
  meson.project_source_root() / 'abi/include/berth/plugin.h',
  check: true,
)

language = declare_dependency(
  link_with: static_library(
    'language',
    'language/builder.cpp',
    'language/builtin.cpp',
    'language/constant.cpp',
    'language/expression.cpp',
    'language/kernel.cpp',
    'language/lexer.cpp',
    'language/loop_check.cpp',
    'language/parser.cpp',
    'language/program.cpp',
    'language/slicing.cpp',
    'language/statement.cpp',
    dependencies: [core, kernel_headers],
  ),
  include_directories: '.',
  dependencies: [core, kernel_headers],
)

berth_compile = executable(
  'berth-compile',
  'main.cpp',
  'output/cpu.cpp',
  'output/cuda.cpp',
  'output/destination.cpp',
  'output/native.cpp',
  'output/pack.cpp',
  'output/portable.cpp',
  'output/toolchain.cpp',
  'output/wrapper.cpp',
  'print/cpu.cpp',
  'print/cuda.cpp',
  'print/glsl.cpp',
  'print/gpu.cpp',
  'print/opencl.cpp',
  'print/printer.cpp',
  'print/reference.cpp',
  'print/stream.cpp',
  'print/tile.cpp',
  dependencies: [cli, language],
  install: true,
)

# Kernels are built with the project's own compiler and sanitizers.
kernel_toolchain = ['--cxx', ' '.join(cpp.cmd_array())]
if sanitized
  kernel_toolchain += '--cxx-flag=-fsanitize=' + get_option('b_sanitize')
endif
# The start of a custom_target's command.
compile_kernels = [berth_compile, '@INPUT0@', '-o', '@OUTPUT0@', '--depfile', '@DEPFILE@', kernel_toolchain]
