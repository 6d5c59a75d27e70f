# Each fake driver has a folder to itself, for a test to put on LD_LIBRARY_PATH. None is installed.
script = static_library('script', 'script.cpp', gnu_symbol_visibility: 'hidden')
test_needs += shared_library('fake-icd', 'icd.cpp', link_with: script, name_prefix: '')
test_needs += shared_library('third', 'backend.cpp', link_with: script, dependencies: abi, name_prefix: '')

foreach name : ['cuda', 'opencl', 'vulkan']
  if name in plugins
    subdir(name)
  endif
endforeach
