if get_option('cpu').disabled()
  subdir_done()
endif

backends += {'cpu': {'sources': files('instance.cpp', 'plugin.cpp'), 'dependencies': [], 'compile': ['--formats', 'cpu']}}
