# A project that uses an installed SASSScope: it gates its kernels, and compares them from C++.
cmake_minimum_required(VERSION 3.22)
project(example LANGUAGES CXX CUDA)
find_package(sassscope 0.1 REQUIRED)
enable_testing()

set(EXPERIMENT ${CMAKE_CURRENT_SOURCE_DIR}/../../experiments/exp002_4_2_bias_relu_variants CACHE PATH "The kernels")
add_library(linear STATIC ${EXPERIMENT}/src/kernels.cu)
target_include_directories(linear PRIVATE ${EXPERIMENT}/include)
set_target_properties(linear PROPERTIES CUDA_ARCHITECTURES 86)
sassscope_add_check(linear BASELINE kernels.json RULES kernels.toml)

add_executable(compare_kernels compare_kernels.cpp)
target_link_libraries(compare_kernels PRIVATE sassscope::sassscope)
