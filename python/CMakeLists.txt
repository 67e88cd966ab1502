find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

pinstripe_unit(pinstripe_binding pinstripe_headers native/*.cc)
target_link_libraries(pinstripe_binding PRIVATE pybind11::headers Python::Module)
target_compile_definitions(pinstripe_binding PRIVATE PINSTRIPE_VERSION="${PROJECT_VERSION}")
# The work is done in the library, so optimising the binding further would only slow the build.
target_compile_options(pinstripe_binding PRIVATE ${PINSTRIPE_COLD_FLAGS})
Python_add_library(pinstripe_python MODULE WITH_SOABI $<TARGET_OBJECTS:pinstripe_binding>)
target_link_libraries(pinstripe_python PRIVATE pinstripe::pinstripe)

# The package can be imported from here, without installing it.
set(package ${CMAKE_CURRENT_BINARY_DIR}/pinstripe)
set_target_properties(pinstripe_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package}
  # Debian's archives cannot go into a shared object.
  CXX_LINKER_LAUNCHER "")
file(GLOB modules CONFIGURE_DEPENDS pinstripe/*.py)
file(MAKE_DIRECTORY ${package})
foreach(module IN LISTS modules)
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()

file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/pyspark_pinstripe
     ${CMAKE_CURRENT_BINARY_DIR}/pyspark_pinstripe SYMBOLIC)

if(SKBUILD)
  install(TARGETS pinstripe_python DESTINATION pinstripe COMPONENT wheel)
  install(TARGETS pinstripe DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
endif()
