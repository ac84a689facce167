# The facade uses every module below it.
get_property(lower_modules GLOBAL PROPERTY SASSSCOPE_MODULES)
list(TRANSFORM lower_modules REPLACE "^sassscope_" "")
sassscope_module(api USES ${lower_modules} LIBRARIES deps::toml nlohmann_json::nlohmann_json)

sassscope_embed(sassscope_api experiment_harness BASE ${CMAKE_CURRENT_SOURCE_DIR}/experiment/harness
  FILES measure.cu sassscope/measure.cuh)
sassscope_embed(sassscope_api experiment_template BASE ${CMAKE_CURRENT_SOURCE_DIR}/experiment/template
  FILES README.md experiment.toml CMakeLists.txt gitignore include/kernels.cuh src/kernels.cu src/main.cu)

if(SASSSCOPE_LIBRARY)
  add_subdirectory(library)
endif()
