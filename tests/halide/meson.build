# Without Halide the suite is empty, and so is reported as skipped.
halide_runs = {'halide': ['halide', {}, 'software']}
halide_tests = []
if not is_variable('halide')
  subdir_done()
endif

add_files = []
foreach variant : ['sm86', 'sm50', 'half', 'opencl', 'both', 'cpu']
  add_files += [f'add_@variant@.h', f'add_@variant@.o']
endforeach
halide_tests = declare_dependency(
  sources: [
    files('adapter.cpp', 'faults.cpp'),
    custom_target(input: 'generate.py', output: add_files, command: [halide_python, '@INPUT@', '@OUTDIR@']),
    sharpen_variants[0],
  ],
  dependencies: halide,
)
test_needs += examples['sharpen'][0]
