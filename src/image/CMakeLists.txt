sassscope_module(image USES container LIBRARIES deps::demangle)
# LLVM's assertions fail on malformed symbols, which its parser otherwise turns down.
set_source_files_properties(itanium_names.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_DEFINITIONS NDEBUG)
