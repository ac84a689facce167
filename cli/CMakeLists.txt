# CLI11 is slow to optimize and to instrument, and parses a dozen words once. It is linked last, since the linker keeps the
# first copy of an inline function, and the whole program would otherwise run on its unoptimized std::string.
add_library(sassscope_arguments STATIC arguments.cpp)
target_include_directories(sassscope_arguments PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(sassscope_arguments PRIVATE sassscope_base CLI11::CLI11)
target_compile_options(sassscope_arguments PRIVATE -O0)
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=undefined)

sassscope_sources(sources)
list(REMOVE_ITEM sources arguments.cpp allocator_unix.cpp)
add_executable(sassscope ${sources})
target_include_directories(sassscope PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(sassscope PRIVATE SASSSCOPE_VERSION="${PROJECT_VERSION}")
get_property(modules GLOBAL PROPERTY SASSSCOPE_MODULES)
list(REVERSE modules)
target_link_libraries(sassscope PRIVATE ${modules} sassscope_arguments)
sassscope_use_precompiled_headers(sassscope)
sassscope_use_own_allocator(sassscope 16)

# The macros of <windows.h> must reach no other file.
set_source_files_properties(signals_win32.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(SASSSCOPE_STATIC AND CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT SASSSCOPE_SANITIZE
    AND NOT SASSSCOPE_SANITIZE_THREADS)
  # Not libgcc too: with a second unwinder, an exception that passes through glibc (std::call_once) aborts.
  target_link_options(sassscope PRIVATE -static-libstdc++)
endif()
if(TARGET sassscope_inject)
  add_dependencies(sassscope sassscope_inject)
endif()
