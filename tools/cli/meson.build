# What berth, berth-compile and berth-conform share as programs that a person types and watches.
cli_includes = include_directories('..')
cli = declare_dependency(
  link_with: static_library(
    'cli',
    'help.cpp',
    'interrupt.cpp',
    'man.cpp',
    'parser.cpp',
    'progress.cpp',
    'spelling.cpp',
    'temporary_folder.cpp',
    'terminal.cpp',
    dependencies: [cli11, core],
    include_directories: cli_includes,
  ),
  include_directories: cli_includes,
  dependencies: [cli11, core],
)
