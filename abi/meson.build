abi = declare_dependency(include_directories: 'include')
install_subdir('include/berth', install_dir: get_option('includedir'))
install_data('plugin.map', install_dir: own_folder)
plugin_exports = ['-Wl,--version-script=' + meson.current_source_dir() / 'plugin.map']
