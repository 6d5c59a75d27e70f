check_sources = files()
