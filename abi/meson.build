abi = declare_dependency(include_directories: 'include')
install_subdir('include/berth', install_dir: get_option('includedir'))
install_data('plugin.map', install_dir: get_option('libdir') / 'berth')

# The .pc files find the prefix from their own place, so that an install can be moved.
up_to_prefix = '..'
foreach _ : get_option('libdir').split('/')
  up_to_prefix = up_to_prefix / '..'
endforeach
pkgconfig_values = {
  'up_to_prefix': up_to_prefix,
  'includedir': get_option('includedir'),
  'libdir': get_option('libdir'),
  'version': meson.project_version(),
}
configure_file(
  input: 'berth-plugin.pc.in',
  output: 'berth-plugin.pc',
  configuration: pkgconfig_values,
  install_dir: get_option('libdir') / 'pkgconfig',
)
