reference_sources = [
  files('plugin.cpp'),
  custom_target(
    input: ['reference.berth', 'manifest.json'],
    output: 'reference.o',
    depfile: 'reference.d',
    command: [compile_kernels, '--formats', 'reference', '--backend', '@INPUT1@'],
  ),
]
