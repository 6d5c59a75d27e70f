if sanitized
  subdir_done()
endif

manual_tools = [
  ['--cc', ' '.join(meson.get_compiler('c').cmd_array())],
  ['--cxx', ' '.join(cpp.cmd_array())],
  ['--berth-compile', berth_compile.full_path()],
  ['--libberth', libberth.full_path()],
]
manual_cuda = ['--cuda', 'cuda' in plugins ? ['--nvcc', nvcc.full_path()] : []]
foreach name, words : {
  'manual': ['manual.py', meson.project_source_root()],
  'mistakes in a manual': ['mistakes.py', []],
  'CUDA in the manual': ['manual.py', [meson.project_source_root(), manual_cuda]],
  'mistakes in CUDA blocks': ['mistakes.py', manual_cuda],
}
  test(name, find_program(words[0]), args: [words[1], manual_tools], depends: all_built, env: test_environment, suite: 'docs', timeout: 300)
endforeach
