# The compiler settings that all our code shares, and the function that declares a module.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# The modules also go into libsassscope.
set(CMAKE_POSITION_INDEPENDENT_CODE ${SASSSCOPE_LIBRARY})
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_library(sassscope_settings INTERFACE)
target_include_directories(sassscope_settings INTERFACE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
if(MSVC)
  message(FATAL_ERROR "On Windows, SASSScope is built with MinGW-w64, and has no Python package: see docs/install.md")
endif()
# Designated initializers leave fields to their defaults on purpose.
target_compile_options(sassscope_settings INTERFACE
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${SASSSCOPE_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 warns falsely inside std::string's operator+ (its bug 105329).
  target_compile_options(sassscope_settings INTERFACE -Wno-restrict)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_UNITY_BUILD)
  # Inlining across files makes the first fire falsely on the inactive members of a std::variant. The second takes
  # each included .cpp file for a header.
  target_compile_options(sassscope_settings INTERFACE -Wno-maybe-uninitialized -Wno-subobject-linkage)
endif()
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  # It objects to a deprecated call within GCC 12's std::stable_sort.
  target_compile_options(sassscope_settings INTERFACE -Wno-deprecated-declarations)
endif()
if(SASSSCOPE_SANITIZE)
  target_compile_options(sassscope_settings INTERFACE
    -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_compile_definitions(sassscope_settings INTERFACE _GLIBCXX_ASSERTIONS SASSSCOPE_SANITIZE)
  target_link_options(sassscope_settings INTERFACE -fsanitize=address,undefined)
endif()
if(SASSSCOPE_SANITIZE AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # Relocating the sanitizers' 20 MB of tables would take a third of each run of the program.
  target_link_options(sassscope_settings INTERFACE $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-no-pie>)
endif()
if(SASSSCOPE_SANITIZE_THREADS)
  target_compile_options(sassscope_settings INTERFACE -fsanitize=thread)
  target_link_options(sassscope_settings INTERFACE -fsanitize=thread)
endif()
if(SASSSCOPE_SANITIZE OR SASSSCOPE_SANITIZE_THREADS)
  # The sanitizers would only see inside LLVM's headers, so their builds use the helper of build/.
  set(SASSSCOPE_LLVM_HELPER OFF)
  target_compile_definitions(sassscope_settings INTERFACE SASSSCOPE_BORROWS_HELPER)
endif()
if(SASSSCOPE_FUZZ)
  target_compile_definitions(sassscope_settings INTERFACE FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
endif()
if(WIN32)
  target_compile_definitions(sassscope_settings INTERFACE NOMINMAX WIN32_LEAN_AND_MEAN _WIN32_WINNT=0x0A00)
  # No DLL of the compiler's to carry along, and as much stack as Linux gives a thread.
  target_link_options(sassscope_settings INTERFACE -static LINKER:--stack,8388608)
endif()

cmake_host_system_information(RESULT mebibytes QUERY TOTAL_PHYSICAL_MEMORY)
cmake_host_system_information(RESULT processors QUERY NUMBER_OF_LOGICAL_CORES)
math(EXPR mebibytes_per_job "${mebibytes} / ${processors}")

# Every unit of a unity build parses the same standard headers, so the debug and release presets do that once. The lint
# and the other builds still notice an #include that is missing. A compiler cache cannot see into GCC's precompiled headers.
set(precompiles_headers OFF)
if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID MATCHES "Clang" AND CMAKE_BUILD_TYPE STREQUAL "Debug"
    AND NOT SASSSCOPE_LIBRARY AND NOT SASSSCOPE_FUZZ)
  set(precompiles_headers ON)
elseif(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_BUILD_TYPE STREQUAL "Release"
    AND NOT WIN32 AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(precompiles_headers ON)
  # GCC spends a tenth of its time collecting garbage, which it can put off where each job has 4 GiB.
  if(mebibytes_per_job GREATER_EQUAL 4096)
    target_compile_options(sassscope_settings INTERFACE --param=ggc-min-heapsize=1048576)
  endif()
endif()

# The target must have the flags of a plain module. For GCC, a program does not: it differs in -fPIC.
function(sassscope_use_precompiled_headers target)
  get_target_property(type ${target} TYPE)
  if(NOT precompiles_headers OR (type STREQUAL "EXECUTABLE" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU"))
    return()
  endif()
  if(NOT TARGET sassscope_headers)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
    add_library(sassscope_headers OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
    target_link_libraries(sassscope_headers PRIVATE sassscope_settings deps::fmt Threads::Threads)
    target_precompile_headers(sassscope_headers PRIVATE <algorithm> <array> <atomic> <chrono> <cmath> <deque>
      <functional> <map> <memory> <mutex> <numeric> <optional> <ranges> <set> <span> <sstream> <string> <thread>
      <unordered_map> <variant> <vector> <fmt/core.h>)
  endif()
  target_precompile_headers(${target} REUSE_FROM sassscope_headers)
endfunction()

# For a module whose inner loops run faster with more inlining and with vector instructions.
function(sassscope_optimize_further target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O3>)
  if(CMAKE_BUILD_TYPE STREQUAL "Release")
    set_target_properties(${target} PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
  endif()
endfunction()

# Gives a program cli/allocator_unix.cpp, with which each thread keeps that many KiB of free blocks of each size. The
# sanitizers have allocators of their own.
function(sassscope_use_own_allocator target kibibytes)
  if(WIN32 OR SASSSCOPE_SANITIZE OR SASSSCOPE_SANITIZE_THREADS)
    return()
  endif()
  add_library(${target}_allocator OBJECT ${PROJECT_SOURCE_DIR}/cli/allocator_unix.cpp)
  target_compile_definitions(${target}_allocator PRIVATE SASSSCOPE_KEPT_KIB_OF_SIZE=${kibibytes})
  target_link_libraries(${target}_allocator PRIVATE sassscope_settings)
  target_link_libraries(${target} PRIVATE ${target}_allocator)
endfunction()

# The .cpp files under the current folder, but for folders with a CMakeLists.txt of their own. Of a NAME_unix.cpp and
# NAME_win32.cpp pair, only this system's.
function(sassscope_sources result)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  file(GLOB projects RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
  foreach(project ${projects})
    cmake_path(GET project PARENT_PATH folder)
    list(FILTER sources EXCLUDE REGEX "^${folder}/")
  endforeach()
  if(WIN32)
    list(FILTER sources EXCLUDE REGEX "_unix\\.cpp$")
  else()
    list(FILTER sources EXCLUDE REGEX "_win32\\.cpp$")
  endif()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# sassscope_module(NAME [USES module...] [LIBRARIES target...] [SOURCES generated-file...])
#
# Makes the static library sassscope_NAME from every .cpp file under the current folder. The presets compile
# several modules as one unit, so names in anonymous namespaces must be unique within their namespace.
function(sassscope_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES;SOURCES")
  sassscope_sources(sources)
  list(TRANSFORM arg_USES PREPEND sassscope_)
  add_library(sassscope_${name} STATIC ${sources} ${arg_SOURCES})
  target_link_libraries(sassscope_${name} PUBLIC sassscope_settings ${arg_USES} PRIVATE ${arg_LIBRARIES})
  sassscope_use_precompiled_headers(sassscope_${name})
  if(SASSSCOPE_FUZZ AND NOT name MATCHES "^(guide|profile|toolchain)$")
    target_compile_options(sassscope_${name} PRIVATE -fsanitize=fuzzer-no-link)
    # What presents results runs for few inputs, and is most of the code.
    if(NOT name MATCHES "^(inputs|study|gate|experiment|commands|report|views|bindgen|diff)$")
      target_compile_options(sassscope_${name} PRIVATE -O1)
    endif()
  endif()
  set_property(GLOBAL APPEND PROPERTY SASSSCOPE_MODULES sassscope_${name})
endfunction()
