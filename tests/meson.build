if not cpp.has_header('doctest/doctest.h', required: get_option('tests'))
  subdir_done()
endif

test_needs = [berth_command, berth_compile, helper, bench_parts, man_pages]
foreach _, plugin : plugins
  test_needs += plugin
endforeach
subdir('fakes')
subdir('kernels')
subdir('fuzz')
subdir('check')
subdir('conform')
subdir('halide')
subdir('cluster')
test_needs += executable('first', 'programs/first.c', c_args: c99, dependencies: berth)
test_needs += executable('queued', 'programs/queued.c', dependencies: berth)
test_needs += executable(
  'leaver',
  'programs/leaver.cpp',
  dependencies: [berth.partial_dependency(includes: true), dependency('dl'), threads],
)

doctest_flags = ['-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS']
if cpp.get_id() == 'clang' # doctest 2.4.9 uses __COUNTER__, and includes <ciso646>.
  doctest_flags += ['-Wno-c2y-extensions', '-Wno-cpp']
endif
test_flags = [
  doctest_flags,
  '-DSANITIZED=@0@'.format(sanitized),
  '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
  '-DNVCC="@0@"'.format('cuda' in plugins ? nvcc.full_path() : ''),
  '-DCUDA_STUB="@0@"'.format('cuda' in plugins ? toolkit / 'lib64/stubs/libcuda.so' : ''),
]
tests = executable(
  'berth-tests',
  'suites/arguments.cpp',
  'suites/backend.cpp',
  'suites/backend_kernels.cpp',
  'suites/backend_language.cpp',
  'suites/backend_memory.cpp',
  'suites/choice.cpp',
  'suites/command.cpp',
  'suites/compile.cpp',
  'suites/conditions.cpp',
  'suites/dlpack.cpp',
  'suites/gpu.cpp',
  'suites/guest.cpp',
  'suites/images.cpp',
  'suites/loading.cpp',
  'suites/matching.cpp',
  'suites/queues.cpp',
  'suites/recovery.cpp',
  'suites/residency.cpp',
  'suites/settings.cpp',
  'suites/terminal.cpp',
  'suites/threads.cpp',
  'suites/tracing.cpp',
  'suites/usage.cpp',
  'suites/worker.cpp',
  'suites/workload.cpp',
  'support/main.cpp',
  'support/process.cpp',
  'support/runtime.cpp',
  check_tests,
  cluster_tests,
  conform_tests,
  linked_pack,
  cpp_args: test_flags,
  dependencies: [berth, cli, core, json, kernel_headers, halide_tests],
  link_with: command_parts,
  override_options: 'optimization=1',
)

# Meson puts the folder of any library that a test depends on into its LD_LIBRARY_PATH, where a fake driver would pass
# for a real one. So the tests depend on them through this.
all_built = custom_target(output: 'all-built', command: ['touch', '@OUTPUT@'], depends: test_needs)

test_environment = {
  'BERTH_DEVICES': '',
  'BERTH_CACHE_DIR': meson.current_build_dir() / 'cache',
  'POCL_CACHE_DIR': meson.current_build_dir() / 'pocl-cache',
  'XDG_RUNTIME_DIR': meson.current_build_dir(),
  # The fakes' crashes must reach Berth's own handlers, and the software drivers' leaks are not ours. GCC 12's
  # leak checker crashes on the thread-local storage of a library that was loaded late.
  'ASAN_OPTIONS': 'handle_segv=0:handle_abort=0:allocator_may_return_null=1:intercept_tls_get_addr=0',
  'LSAN_OPTIONS': 'print_suppressions=0:suppressions=' + meson.current_source_dir() / 'support/leaks.txt',
  'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1',
  'MALLOC_PERTURB_': '0',
}

# Each is a doctest suite, the environment that it needs beyond the usual, and a Meson suite.
runs = check_runs + conform_runs + halide_runs + cluster_runs
foreach suite : ['unit', 'api', 'choice', 'command', 'compile', 'drivers', 'guest', 'memory', 'terminal', 'threads', 'usage', 'worker']
  runs += {suite: [suite, {}, 'host']}
endforeach
foreach device : ['reference:0', 'cpu:0']
  runs += {device.split(':')[0]: ['backend', {'BERTH_TEST_DEVICE': device}, 'host']}
endforeach
foreach device : ['third:0', 'opencl/software', 'vulkan/software', 'cuda/gpu', 'opencl/gpu', 'vulkan/gpu']
  foreach isolate, where : {'0': '', '1': ' in a worker'}
    settings = {'BERTH_TEST_DEVICE': device, 'BERTH_ISOLATE': isolate}
    runs += {device.split(':')[0] + where: ['backend', settings, device.endswith('gpu') ? 'gpu' : 'software']}
  endforeach
endforeach
foreach suite : ['gpu', 'gpu-fault']
  runs += {suite: [suite, {'BERTH_TEST_DEVICE': 'cuda/gpu'}, 'gpu']}
endforeach
runs += {'gpu-fault-opencl': ['gpu-fault-opencl', {'BERTH_TEST_DEVICE': 'opencl/gpu'}, 'gpu']}

foreach name, run : runs
  test(
    name,
    tests,
    args: '--test-suite=' + run[0],
    depends: all_built,
    env: test_environment + run[1],
    is_parallel: not name.startswith('gpu-fault'),
    priority: name == 'drivers' ? 1 : 0,
    suite: run[2],
    timeout: 1800,
  )
endforeach

# These programs link a driver, as one with GPU code of its own does.
foreach backend, settings : {
  'cuda': {'host': {'LD_LIBRARY_PATH': meson.current_build_dir() / 'fakes/cuda', 'FAKE_CUDA': 'gpus=90,90'}},
  'opencl': {'software': {'BERTH_TEST_DEVICE': 'opencl/software'}, 'gpu': {'BERTH_TEST_DEVICE': 'opencl/gpu'}},
}
  if backend not in plugins
    continue
  endif
  program = executable(
    'interop-' + backend,
    'interop' / backend + '.cpp',
    'interop/sharing.cpp',
    objects: tests.extract_objects('suites/backend.cpp', 'support/main.cpp', 'support/process.cpp', 'support/runtime.cpp'),
    cpp_args: test_flags,
    dependencies: [berth, backends[backend]['dependencies'], threads],
    override_options: 'optimization=1',
  )
  foreach suite, environment : settings
    test('sharing with ' + backend, program, depends: all_built, env: test_environment + environment, suite: suite, timeout: 600)
  endforeach
endforeach
subdir('install')
subdir('abi')
subdir('cpp')
subdir('docs')
foreach name, example : examples
  test(name, example[0], args: example[1], depends: all_built, env: test_environment, suite: 'examples', workdir: meson.current_build_dir())
endforeach
