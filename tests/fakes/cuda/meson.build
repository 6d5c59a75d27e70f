test_needs += shared_library('cuda', 'driver.cpp', 'graph.cpp', 'work.cpp', link_with: script, dependencies: cuda_headers, soversion: '1')
