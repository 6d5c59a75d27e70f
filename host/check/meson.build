check_sources = files(
  'architecture.cpp',
  'collector.cpp',
  'contents.cpp',
  'embedded.cpp',
  'judge.cpp',
  'loose.cpp',
  'report.cpp',
  'result.cpp',
  'targets.cpp',
  '../os/mapping.cpp',
)
