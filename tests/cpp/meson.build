# <berth/berth.hpp> and the header that berth-compile writes. They are built as C++17 and C99, the oldest that they promise.
typed_pack = custom_target(
  input: 'typed.berth',
  output: ['typed.o', 'typed.h'],
  depfile: 'typed.d',
  command: [compile_kernels, '--header', '@OUTPUT1@', '--formats', 'reference,opencl-c'],
)
cpp_programs = {
  'C++': executable(
    'berth-cpp-tests',
    'calls.cpp',
    'owners.cpp',
    '../support/main.cpp',
    typed_pack,
    cpp_args: ['-std=c++17', doctest_flags, '-DPACK_FILE="@0@"'.format(typed_pack[0].full_path())],
    dependencies: berth,
    override_options: 'optimization=0',
  ),
  'C++ without exceptions': executable(
    'standards',
    'standards.cpp',
    typed_pack,
    cpp_args: '-std=c++17',
    dependencies: berth,
    override_options: 'cpp_eh=none',
  ),
  'generated C': executable('typed', 'typed.c', typed_pack, c_args: c99, dependencies: berth, link_language: 'cpp'),
}
foreach name, program : cpp_programs
  test(name, program, depends: all_built, env: test_environment, suite: 'cpp', timeout: 300)
endforeach

foreach name, compilers : sanitized ? {} : {'GCC': 'g++', 'Clang': ['clang++-22', 'clang++']}
  test(
    'C++ standards under ' + name,
    find_program('standards.sh'),
    args: [meson.current_build_dir(), compilers],
    depends: typed_pack,
    suite: 'cpp',
    timeout: 300,
  )
endforeach
