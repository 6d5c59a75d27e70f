parsers = declare_dependency(link_with: static_library('parsers', 'parsers.cpp', dependencies: language), dependencies: core)
seeded_parsers = executable('seeded', 'seeded.cpp', dependencies: parsers)
if get_option('fuzzers')
  executable('fuzzer', 'fuzzer.cpp', dependencies: parsers, link_args: '-fsanitize=fuzzer')
endif
