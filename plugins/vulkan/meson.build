vulkan = dependency('vulkan', version: '>= 1.3.216', required: get_option('vulkan'))
spirv_tools = dependency('SPIRV-Tools', required: get_option('vulkan'))
glslc = find_program('glslc', required: get_option('vulkan'))
if not (vulkan.found() and spirv_tools.found() and glslc.found())
  subdir_done()
endif

backends += {
  'vulkan': {
    'sources': files(
      'batch.cpp',
      'commands.cpp',
      'context.cpp',
      'drivers.cpp',
      'error.cpp',
      'features.cpp',
      'instance.cpp',
      'memory.cpp',
      'plugin.cpp',
      'program.cpp',
      'queue.cpp',
      'recording.cpp',
    ),
    'dependencies': [vulkan, spirv_tools],
    'compile': ['--formats', 'spirv', '--glslc', glslc.full_path()],
  },
}
