# tools/scripts/test installs Halide there. Nothing else in the build needs it.
halide_python = find_program(meson.project_build_root() / 'halide/bin/python', required: false)
if not halide_python.found()
  subdir_done()
endif
halide_folder = run_command(halide_python, '-c', 'import halide; print(halide.install_dir())', check: true).stdout().strip()
halide = declare_dependency(compile_args: ['-isystem', halide_folder / 'include'], dependencies: [threads, dependency('dl')])

sharpen_files = ['halide_runtime.o']
foreach api : ['cuda', 'opencl', 'cpu']
  sharpen_files += [f'sharpen_@api@.h', f'sharpen_@api@.o']
endforeach
sharpen_variants = custom_target(input: 'generate.py', output: sharpen_files, command: [halide_python, '@INPUT@', '@OUTDIR@'])
examples += {'sharpen': [executable('sharpen', 'sharpen.c', sharpen_variants, c_args: c99, dependencies: [berth, halide]), []]}
