find_package(CLI11 REQUIRED)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)
add_library(pinstripe_tools STATIC)
set(uses pinstripe_dependencies CLI11::CLI11 PkgConfig::libedit)
target_link_libraries(pinstripe_tools PUBLIC pinstripe::pinstripe ${uses})
pinstripe_folders(pinstripe_tools FOLDERS ${tool_folders} USES ${uses} PRECOMPILE <CLI/App.hpp>)

add_executable(pinstripe main.cc)
target_link_libraries(pinstripe PRIVATE pinstripe_tools)
target_compile_definitions(pinstripe PRIVATE PINSTRIPE_VERSION="${PROJECT_VERSION}")
if(PINSTRIPE_LINK_ARCHIVES)
  target_link_options(pinstripe PRIVATE -static-libstdc++ -static-libgcc)
  # An archive does not bring the libraries that it needs.
  foreach(name IN LISTS libedit_STATIC_LIBRARIES)
    find_library(${name}_archive NAMES lib${name}.a ${name} HINTS ${libedit_STATIC_LIBRARY_DIRS} REQUIRED)
    target_link_libraries(pinstripe_tools PRIVATE ${${name}_archive})
  endforeach()
endif()

foreach(shell bash zsh fish)
  add_custom_command(TARGET pinstripe POST_BUILD
    COMMAND pinstripe completion ${shell} > ${CMAKE_CURRENT_BINARY_DIR}/completion.${shell})
endforeach()
