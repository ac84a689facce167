# Third-party libraries, from the system. `./dev build` installs them on Debian and Ubuntu.
find_package(Threads REQUIRED)
find_package(fmt 8 REQUIRED)
find_package(nlohmann_json 3 REQUIRED)

# Makes the target deps::NAME for a C library.
function(sassscope_find_library name header package)
  set(names ${name})
  if(SASSSCOPE_STATIC)
    list(PREPEND names ${CMAKE_STATIC_LIBRARY_PREFIX}${name}${CMAKE_STATIC_LIBRARY_SUFFIX})
  endif()
  find_path(${name}_INCLUDE_DIR ${header} HINTS ${ARGN} PATH_SUFFIXES include)
  find_library(${name}_LIBRARY NAMES ${names} HINTS ${ARGN} PATH_SUFFIXES lib)
  if(NOT ${name}_INCLUDE_DIR OR NOT ${name}_LIBRARY)
    message(FATAL_ERROR "${name} was not found. Run ./dev build, or install ${package}.")
  endif()
  add_library(deps::${name} UNKNOWN IMPORTED)
  set_target_properties(deps::${name} PROPERTIES
    IMPORTED_LOCATION ${${name}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()

sassscope_find_library(zstd zstd.h libzstd-dev)
sassscope_find_library(lz4 lz4.h liblz4-dev)
sassscope_find_library(z zlib.h zlib1g-dev)
sassscope_find_library(cmark-gfm cmark-gfm.h libcmark-gfm-dev)
sassscope_find_library(cmark-gfm-extensions cmark-gfm-core-extensions.h libcmark-gfm-extensions-dev)
sassscope_find_library(expat expat.h libexpat1-dev)
sassscope_find_library(sqlite3 sqlite3.h libsqlite3-dev)
set_target_properties(deps::sqlite3 PROPERTIES INTERFACE_LINK_LIBRARIES "${CMAKE_DL_LIBS}")

find_path(protozero_INCLUDE_DIR protozero/pbf_reader.hpp)
if(NOT protozero_INCLUDE_DIR)
  message(FATAL_ERROR "protozero was not found. Run ./dev build, or install libprotozero-dev.")
endif()
add_library(deps::protozero INTERFACE IMPORTED)
target_include_directories(deps::protozero INTERFACE ${protozero_INCLUDE_DIR})

# Only LLVM's Demangle library, which stands alone. The newest release knows the most manglings.
file(GLOB llvm_roots /usr/lib/llvm-* /usr/lib64/llvm* /opt/homebrew/opt/llvm /usr/local/opt/llvm)
list(SORT llvm_roots COMPARE NATURAL ORDER DESCENDING)
set(llvm_root "")
foreach(root ${LLVM_ROOT} ${PROJECT_SOURCE_DIR}/.tools/llvm ${llvm_roots})
  if(NOT llvm_root AND EXISTS ${root}/include/llvm/Demangle/Demangle.h)
    set(llvm_root ${root})
  endif()
endforeach()
add_library(deps::demangle INTERFACE IMPORTED)
target_include_directories(deps::demangle INTERFACE ${llvm_root}/include)

# fmt's headers, with its few compiled functions built once in src/base: distributions ship no static fmt.
add_library(deps::fmt INTERFACE IMPORTED)
get_target_property(fmt_includes fmt::fmt INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(deps::fmt INTERFACE ${fmt_includes})
