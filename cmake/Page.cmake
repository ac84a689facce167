# Puts the template of the HTML report in a target, as `page_files()`.
set(SASSSCOPE_JS_ROOTS "${SASSSCOPE_DOWNLOADS}/web/usr;/usr" CACHE STRING
  "Folders that may hold Debian's packages of dagre and d3-hierarchy, under share/")

function(sassscope_embed_page target)
  find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
  # The libraries are among them, so that installing one later rebuilds the page.
  list(TRANSFORM SASSSCOPE_JS_ROOTS APPEND /share/nodejs/d*/dist/*.min.js OUTPUT_VARIABLE libraries)
  file(GLOB parts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/page.html ${PROJECT_SOURCE_DIR}/web/src/*.js
    ${PROJECT_SOURCE_DIR}/web/style/*.css ${libraries})
  set(page ${CMAKE_CURRENT_BINARY_DIR}/page.html)
  set(bundler ${PROJECT_SOURCE_DIR}/tools/bundle_page.py)
  file(CONFIGURE OUTPUT ${page}.parts CONTENT "${parts}" @ONLY)
  add_custom_command(OUTPUT ${page}
    COMMAND Python3::Interpreter -B ${bundler} ${page} ${SASSSCOPE_JS_ROOTS}
    DEPENDS ${bundler} ${parts} ${page}.parts
    COMMENT "Bundling the HTML page" VERBATIM)
  sassscope_embed(${target} page_files BASE ${CMAKE_CURRENT_BINARY_DIR} FILES ${page})
endfunction()
