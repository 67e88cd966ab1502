find_package(CLI11 REQUIRED)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)

# One unit for all three folders, since each unit would compile much of CLI11 again.
pinstripe_unit(pinstripe_tools pinstripe_headers *.cc common/*.cc shell/*.cc)
target_link_libraries(pinstripe_tools PRIVATE CLI11::CLI11 PkgConfig::libedit)
target_compile_definitions(pinstripe_tools PRIVATE PINSTRIPE_VERSION="${PROJECT_VERSION}")
target_compile_options(pinstripe_tools PRIVATE ${PINSTRIPE_COLD_FLAGS})

add_executable(pinstripe)
target_link_libraries(pinstripe PRIVATE pinstripe_tools pinstripe::pinstripe PkgConfig::libedit)
if(PINSTRIPE_LINK_ARCHIVES)
  target_link_options(pinstripe PRIVATE -static-libstdc++ -static-libgcc)
  # An archive does not bring the libraries that it needs.
  foreach(name IN LISTS libedit_STATIC_LIBRARIES)
    find_library(${name}_archive NAMES lib${name}.a ${name} HINTS ${libedit_STATIC_LIBRARY_DIRS} REQUIRED)
    target_link_libraries(pinstripe PRIVATE ${${name}_archive})
  endforeach()
endif()

foreach(shell bash zsh fish)
  add_custom_command(TARGET pinstripe POST_BUILD
    COMMAND pinstripe completion ${shell} > ${CMAKE_CURRENT_BINARY_DIR}/completion.${shell})
endforeach()
