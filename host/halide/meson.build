# The adapter is all in headers, which the program compiles beside Halide's. Nothing of Berth's includes them.
install_subdir('include/berth', install_dir: get_option('includedir'))
