cmake_minimum_required(VERSION 3.22)
project(sassscope VERSION 0.1.0 LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

# An experiment is a plain CUDA program, so it needs none of SASSScope's dependencies.
set(SASSSCOPE_EXPERIMENT "" CACHE STRING "Build only this folder of experiments/")
if(SASSSCOPE_EXPERIMENT)
  include(cmake/Experiment.cmake)
  return()
endif()

option(SASSSCOPE_TESTS "Build the tests" OFF)
option(SASSSCOPE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SASSSCOPE_SANITIZE_THREADS "Build with ThreadSanitizer" OFF)
option(SASSSCOPE_FUZZ "Build the fuzzers. It takes clang and SASSSCOPE_SANITIZE." OFF)
option(SASSSCOPE_LIBRARY "Build libsassscope, for C++ and Python programs" ON)
option(SASSSCOPE_PYTHON "Build the Python module" OFF)
set(SASSSCOPE_FETCH "never" CACHE STRING "Which dependencies to download and build: never, missing or all")
option(SASSSCOPE_WERROR "Treat warnings as errors" OFF)
option(SASSSCOPE_LLVM_HELPER "Build the helper that decodes AMD and Apple code, if there is an LLVM" ON)
option(SASSSCOPE_STATIC "Link dependencies statically where possible, for a quick start-up" ON)

include(cmake/Modules.cmake)
include(cmake/Embed.cmake)
include(cmake/Dependencies.cmake)

# In layer order: a module uses only those before it (tools/check_layers.py).
foreach(module base model container image isa/sass isa/ptx isa/llvm isa/amdgpu isa/air isa/sets analysis
    toolchain diff bindgen recording guide profile report api)
  if(EXISTS ${PROJECT_SOURCE_DIR}/src/${module}/CMakeLists.txt)
    add_subdirectory(src/${module})
  endif()
endforeach()
add_subdirectory(cli)
add_subdirectory(helper)
if(SASSSCOPE_PYTHON)
  add_subdirectory(python)
endif()
if(SASSSCOPE_SANITIZE)
  add_subdirectory(fuzz)
endif()

add_subdirectory(tools EXCLUDE_FROM_ALL)
if(SASSSCOPE_LIBRARY)
  include(cmake/Install.cmake)
endif()

if(SASSSCOPE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
