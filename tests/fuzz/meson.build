fuzz_sources = files()
