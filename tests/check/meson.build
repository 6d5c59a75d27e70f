check_tests = []
check_runs = {}
