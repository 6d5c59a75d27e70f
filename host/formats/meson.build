format_sources = files(
  'archive.cpp',
  'cubin.cpp',
  'elf.cpp',
  'facts.cpp',
  'fatbin.cpp',
  'opencl_c.cpp',
  'ptx.cpp',
  'spirv.cpp',
  'text.cpp',
)
