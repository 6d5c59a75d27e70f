project('scale', 'c', meson_version: '>= 1.0')

# An installed Berth, or else subprojects/berth.wrap.
berth = dependency('berth')
if berth.type_name() == 'internal'
  kernels = subproject('berth').get_variable('kernels')
else
  kernels = generator(
    find_program('berth-compile'),
    arguments: ['@INPUT@', '-o', '@OUTPUT0@', '--header', '@OUTPUT1@', '--depfile', '@DEPFILE@', '@EXTRA_ARGS@'],
    output: ['@BASENAME@.o', '@BASENAME@.h'],
    depfile: '@BASENAME@.d',
  )
endif

executable('scale-c', 'main.c', kernels.process('kernels.berth'), dependencies: berth, install: true)

# Up to here it is a project of C alone.
add_languages('cpp', native: false)
executable('scale-cpp', 'main.cpp', kernels.process('kernels.berth'), dependencies: berth, install: true)
