# A backend's baseline is berth/plain-BACKEND, beside libberth.
own_programs = [helper.full_path(), conform_paths]
if 'cuda' in plugins
  plain_saxpy = files('saxpy.cu')
  fatbin = custom_target(
    input: plain_saxpy,
    output: 'saxpy-fatbin.h', # So named that Meson builds it before the C that includes its bytes.
    command: [nvcc, '-fatbin', '-arch=all-major', '-Wno-deprecated-gpu-targets', '@INPUT@', '-o', '@OUTPUT@'],
  )
  own_programs += executable(
    'plain-cuda',
    'plain_cuda.c',
    fatbin,
    c_args: '-DFATBIN="@0@"'.format(fatbin.full_path()),
    dependencies: backends['cuda']['dependencies'],
    install: true,
    install_dir: get_option('libdir') / 'berth',
  ).full_path()
endif
run_command(link_script, berth_folder, own_programs, check: true)
