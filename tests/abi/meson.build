if sanitized
  subdir_done()
endif

foreach name, words : {
  'headers under GCC': ['headers.sh', 'gcc'],
  'headers under Clang': ['headers.sh', ['clang-22', 'clang']],
  'other versions': ['versions.sh', meson.project_build_root()],
  'abidiff': ['library.sh', libberth.full_path()],
  'backends out of tree': ['sdk.sh', meson.project_build_root()],
}
  test(name, find_program(words[0]), args: words[1], depends: all_built, env: test_environment, suite: 'abi', timeout: 900)
endforeach
