add_library(failing_calls MODULE failing_calls.cc)
target_compile_options(failing_calls PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE)
target_link_options(failing_calls PRIVATE -fno-sanitize=all)
set_target_properties(failing_calls PROPERTIES
  CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(storage_test failing_calls)
