conform_tests = []
conform_runs = {}
