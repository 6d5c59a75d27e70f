format_sources = files(
  'cubin.cpp',
  'elf.cpp',
  'facts.cpp',
  'fatbin.cpp',
  'opencl_c.cpp',
  'ptx.cpp',
  'spirv.cpp',
)
