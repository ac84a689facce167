# Builds dependencies from the sources that tools/fetch_pins.py pins. Their own build systems probe the compiler for
# longer than these few files take to compile. Each sassscope_pin_NAME makes the targets that the system's would.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
enable_language(C)

# Sets `source` to the folder of the first name.
function(sassscope_fetch name)
  execute_process(RESULT_VARIABLE status
    COMMAND ${Python3_EXECUTABLE} -B ${PROJECT_SOURCE_DIR}/tools/fetch.py --into ${SASSSCOPE_DOWNLOADS} ${name} ${ARGN})
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${name} could not be downloaded. Install it, and configure with -DSASSSCOPE_FETCH=missing.")
  endif()
  set(source ${SASSSCOPE_DOWNLOADS}/sources/${name} PARENT_SCOPE)
endfunction()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tools/fetch_pins.py)

function(sassscope_pin_headers target name)
  sassscope_fetch(${name})
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${source}/include)
endfunction()

# Makes pinned_NAME, and deps::NAME for it.
function(sassscope_c_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;INCLUDES;DEFINITIONS")
  file(GLOB sources ${arg_SOURCES})
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(pinned_${name} STATIC EXCLUDE_FROM_ALL ${sources})
  add_library(deps::${name} ALIAS pinned_${name})
  target_include_directories(pinned_${name} SYSTEM PUBLIC ${arg_INCLUDES})
  target_compile_definitions(pinned_${name} PRIVATE ${arg_DEFINITIONS})
  target_compile_options(pinned_${name} PRIVATE $<IF:$<BOOL:${MSVC}>,/w,-w>)
  set_target_properties(pinned_${name} PROPERTIES
    UNITY_BUILD OFF POSITION_INDEPENDENT_CODE ON C_STANDARD 11 EXPORT_COMPILE_COMMANDS OFF)
endfunction()

# For large code that we hardly run.
set(sassscope_quick_to_compile $<$<NOT:$<BOOL:${MSVC}>>:-O1>)

function(sassscope_pin_zstd)
  sassscope_fetch(zstd)
  sassscope_c_library(zstd SOURCES ${source}/lib/*/*.c INCLUDES ${source}/lib DEFINITIONS ZSTD_DISABLE_ASM)
  file(GLOB compressors ${source}/lib/compress/*.c)
  set_source_files_properties(${compressors} PROPERTIES
    COMPILE_OPTIONS "${sassscope_quick_to_compile}" COMPILE_DEFINITIONS ZSTD_NO_INLINE)
endfunction()

function(sassscope_pin_lz4)
  sassscope_fetch(lz4)
  sassscope_c_library(lz4 SOURCES ${source}/lib/lz4.c INCLUDES ${source}/lib)
endfunction()

function(sassscope_pin_z)
  sassscope_fetch(zlib)
  sassscope_c_library(z SOURCES ${source}/*.c INCLUDES ${source})
  if(NOT WIN32)
    target_compile_definitions(pinned_z PUBLIC HAVE_UNISTD_H)
  endif()
endfunction()

function(sassscope_pin_cmark-gfm)
  sassscope_fetch(cmark-gfm)
  set(generated ${PROJECT_BINARY_DIR}/pinned/cmark-gfm)
  set(HAVE_STDBOOL_H ON)
  configure_file(${source}/src/config.h.in ${generated}/config.h)
  file(CONFIGURE OUTPUT ${generated}/cmark-gfm_version.h CONTENT
    "#define CMARK_GFM_VERSION 0x001d0006\n#define CMARK_GFM_VERSION_STRING \"0.29.0.gfm.6\"\n")
  file(CONFIGURE OUTPUT ${generated}/cmark-gfm_export.h CONTENT "#define CMARK_GFM_EXPORT\n")
  file(CONFIGURE OUTPUT ${generated}/cmark-gfm-extensions_export.h CONTENT "#define CMARK_GFM_EXTENSIONS_EXPORT\n")
  sassscope_c_library(cmark-gfm SOURCES ${source}/src/*.c ${source}/extensions/*.c
    INCLUDES ${source}/src ${source}/extensions ${generated})
  target_compile_options(pinned_cmark-gfm PRIVATE ${sassscope_quick_to_compile})
  add_library(deps::cmark-gfm-extensions ALIAS pinned_cmark-gfm)
endfunction()

function(sassscope_pin_expat)
  sassscope_fetch(expat)
  set(generated ${PROJECT_BINARY_DIR}/pinned/expat)
  # Like our readers, it takes the machine to be little-endian.
  file(CONFIGURE OUTPUT ${generated}/expat_config.h CONTENT [[
#define BYTEORDER 1234
#define XML_CONTEXT_BYTES 1024
#define XML_DTD 1
#define XML_NS 1
#ifndef _WIN32
#define XML_DEV_URANDOM 1
#endif
]])
  set(source ${source}/expat/lib)
  sassscope_c_library(expat SOURCES ${source}/xmlparse.c ${source}/xmlrole.c ${source}/xmltok.c
    INCLUDES ${source} ${generated})
  target_compile_definitions(pinned_expat PUBLIC XML_STATIC)
endfunction()

function(sassscope_pin_sqlite3)
  sassscope_fetch(sqlite)
  sassscope_c_library(sqlite3 SOURCES ${source}/sqlite3.c INCLUDES ${source}
    DEFINITIONS SQLITE_OMIT_LOAD_EXTENSION SQLITE_OMIT_DEPRECATED SQLITE_DEFAULT_MEMSTATUS=0)
  target_compile_options(pinned_sqlite3 PRIVATE ${sassscope_quick_to_compile})
  target_link_libraries(pinned_sqlite3 PRIVATE Threads::Threads)
endfunction()
