cmake_minimum_required(VERSION 4.4)
project(scale C)

find_package(Berth 0.1 REQUIRED)

add_executable(scale-c main.c)
target_link_libraries(scale-c PRIVATE Berth::berth)
berth_add_kernels(scale-c kernels.berth)

# Up to here it is a project of C alone.
enable_language(CXX)
add_executable(scale-cpp main.cpp)
target_compile_features(scale-cpp PRIVATE cxx_std_23)
target_link_libraries(scale-cpp PRIVATE Berth::berth)
berth_add_kernels(scale-cpp kernels.berth)
