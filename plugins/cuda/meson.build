cuda_path = run_command('sh', '-c', 'echo "${CUDA_HOME:-/usr/local/cuda}/bin"', check: true).stdout().strip()
nvcc = find_program('nvcc', dirs: cuda_path, required: get_option('cuda'))
if not nvcc.found()
  subdir_done()
endif

# NVIDIA's installer keeps the toolkit in a folder of its own; Debian's packages use the system's folders.
toolkit = run_command('realpath', '-m', nvcc.full_path() / '../..', check: true).stdout().strip()
cuda_flags = ['-idirafter', toolkit / 'include']
cuda_link_flags = ['-L' + toolkit / 'lib64/stubs', '-L' + toolkit / 'lib/stubs', '-lcuda']
cuda_works = cpp.links('#include <cuda.h>\nint main() { return cuInit(0); }', args: cuda_flags + cuda_link_flags, name: 'libcuda')
if get_option('cuda').require(cuda_works, error_message: 'cuda.h or the libcuda stub is missing').disabled()
  subdir_done()
endif

# nvcc 13.0 refuses GCC 16 as its host compiler, and reads its headers only as C++17.
nvcc_command = [nvcc, '-allow-unsupported-compiler', '-std=c++17']
cuda_headers = declare_dependency(compile_args: cuda_flags)
backends += {
  'cuda': {
    'sources': files('context.cpp', 'error.cpp', 'instance.cpp', 'native.cpp', 'plugin.cpp', 'program.cpp', 'queue.cpp', 'recording.cpp'),
    'dependencies': [cuda_headers, declare_dependency(link_args: cuda_link_flags), dependency('dl')],
    'compile': ['--formats', 'cubin,ptx', '--nvcc', nvcc.full_path()],
  },
}
