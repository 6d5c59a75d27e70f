command_needs = [berth, cli, json, kernel_headers]

# What berth-conform uses too.
command_parts = static_library(
  'command',
  '../conform/request.cpp',
  'block.cpp',
  'command.cpp',
  'compare.cpp',
  'table.cpp',
  'verification.cpp',
  'workload.cpp',
  dependencies: command_needs,
)

berth_command = executable(
  'berth',
  'bench/bench.cpp',
  'bench/calls.cpp',
  'bench/choice.cpp',
  'bench/kernels.cpp',
  'bench/plot.cpp',
  'bench/starts.cpp',
  'check.cpp',
  'check_output.cpp',
  'conform.cpp',
  'devices.cpp',
  'explain.cpp',
  'kernels.cpp',
  'main.cpp',
  'manual.cpp',
  'misspelt_devices.cpp',
  'run.cpp',
  'verify.cpp',
  dependencies: command_needs,
  link_with: command_parts,
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'),
)

man_pages = []
foreach name, program : {'berth': berth_command, 'berth-compile': berth_compile}
  man_pages += custom_target(
    output: name + '.1',
    command: [program, '--man'],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
    install_tag: 'man',
  )
endforeach
