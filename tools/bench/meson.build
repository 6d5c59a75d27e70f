subdir('interfaces')

# `berth bench` finds these in berth/, beside libberth: plain-BACKEND.so is a baseline, and first-NAME is a program whose
# first result is timed.
bench_parts = [
  executable(
    'first-berth',
    'first_berth.c',
    dependencies: berth,
    build_rpath: '$ORIGIN/..',
    install: true,
    install_dir: own_folder,
    install_rpath: '$ORIGIN/..',
  ),
]
baselines = {}
if 'opencl' in plugins
  baselines += {'opencl': {'sources': [], 'args': []}}
endif
if 'cuda' in plugins
  plain_saxpy = files('saxpy.cu')
  fatbin = custom_target(
    input: plain_saxpy,
    output: 'saxpy-fatbin.h', # So named that Meson builds it before the C that includes its bytes.
    command: [nvcc_command, '-fatbin', '-arch=all-major', '-Wno-deprecated-gpu-targets', '@INPUT@', '-o', '@OUTPUT@'],
  )
  baselines += {'cuda': {'sources': fatbin, 'args': '-DFATBIN="@0@"'.format(fatbin.full_path())}}
  bench_parts += executable(
    'first-cuda',
    'first_cuda.c',
    fatbin,
    c_args: baselines['cuda']['args'],
    dependencies: backends['cuda']['dependencies'],
    install: true,
    install_dir: own_folder,
  )
endif
foreach name, baseline : baselines
  bench_parts += shared_library(
    'plain-' + name,
    'plain_@0@.c'.format(name),
    baseline['sources'],
    c_args: [baseline['args'], '-D_POSIX_C_SOURCE=200809L'],
    dependencies: [abi, backends[name]['dependencies']],
    name_prefix: '',
    install: true,
    install_dir: own_folder,
  )
endforeach
own_files += bench_parts
