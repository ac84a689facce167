# find_package(sassscope) gives:
#   sassscope::sassscope    the library, with <sassscope/sassscope.hpp>
#   sassscope::program      the program
#   sassscope_add_check()   a test that gates a target's kernels
include(${CMAKE_CURRENT_LIST_DIR}/sassscope-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/sassscope-check.cmake)
