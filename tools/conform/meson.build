conform_paths = []
