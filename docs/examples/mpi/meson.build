# Debian's default mpirun may belong to another MPI than this library.
mpich = dependency('mpich', include_type: 'system', required: false)
mpirun = find_program('mpirun.mpich', required: false)
if mpich.found() and mpirun.found()
  # Its pkg-config file also names libraries that only a static link needs, and whose packages may be missing.
  mpi = [mpich.partial_dependency(includes: true, compile_args: true), meson.get_compiler('c').find_library('mpich')]
  examples += {'ranks': [executable('ranks', 'ranks.c', dependencies: [berth, mpi]), []]}
endif
