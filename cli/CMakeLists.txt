sassscope_sources(sources)
add_executable(sassscope ${sources})
target_include_directories(sassscope PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(sassscope PRIVATE SASSSCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(sassscope PRIVATE sassscope_api CLI11::CLI11)

# The macros of <windows.h> must reach no other file.
set_source_files_properties(signals_win32.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(NOT MSVC)
  # CLI11 is slow to optimise and to instrument, and parses a dozen words once.
  set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS "-O0;-fno-sanitize=undefined")
endif()
if(SASSSCOPE_STATIC AND CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT SASSSCOPE_SANITIZE
    AND NOT SASSSCOPE_SANITIZE_THREADS)
  # Not libgcc too: with a second unwinder, an exception that passes through glibc (std::call_once) aborts.
  target_link_options(sassscope PRIVATE -static-libstdc++)
endif()
if(TARGET sassscope_inject)
  add_dependencies(sassscope sassscope_inject)
endif()
