cluster_tests = files('ranks.cpp')
cluster_runs = {'cluster': ['cluster', {}, 'host'], 'mpirun': ['mpirun', {}, 'host']}
if 'ranks' in examples
  test_needs += examples['ranks'][0]
endif
