if sanitized
  subdir_done()
endif

foreach name, script : {'moved install': 'moved.sh', 'Debian packages': 'deb.sh', 'subproject': 'subproject.sh'}
  test(
    name,
    find_program(script),
    args: meson.project_build_root(),
    depends: all_built,
    env: test_environment,
    priority: name == 'subproject' ? 1 : 0,
    suite: 'install',
    timeout: 1800,
  )
endforeach
