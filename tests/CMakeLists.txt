find_package(GTest REQUIRED)
find_package(tomlplusplus REQUIRED)
include(GoogleTest)

# The tests spend their time in the library, so optimising them would only slow the build.
set(PINSTRIPE_TEST_FLAGS -O0 CACHE STRING "Compiler flags for the tests' own code")
add_compile_options(${PINSTRIPE_TEST_FLAGS})

pinstripe_messages(test_messages
  ../testdata/cases/edge2.proto ../testdata/cases/edge3.proto ../testdata/document.proto
  ../testdata/well_known.proto)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(test_support STATIC ${support_sources})
set_target_properties(test_support PROPERTIES UNITY_BUILD ${PINSTRIPE_UNITY_BUILD})
target_link_libraries(test_support PUBLIC
  pinstripe::pinstripe test_messages tomlplusplus::tomlplusplus GTest::gmock GTest::gtest_main)
target_compile_definitions(test_support PUBLIC
  SOURCE_DIR="${PROJECT_SOURCE_DIR}" BINARY_DIR="${PROJECT_BINARY_DIR}")
pinstripe_precompile(test_support <random> <gmock/gmock.h> <google/protobuf/dynamic_message.h>)

# test_objects(NAME pattern...)
function(test_objects name)
  pinstripe_unit(${name} test_support ${ARGN})
  target_link_libraries(${name} PUBLIC test_support)
endfunction()

# test_program(NAME objects...)
function(test_program name)
  add_executable(${name})
  target_link_libraries(${name} PRIVATE ${ARGN})
  add_dependencies(${name} pinstripe)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST)
endfunction()

test_objects(format_tests base/*.cc schema/*.cc wire/*.cc format/*.cc shredder/*.cc assembler/*.cc text/*.cc)
test_objects(library_tests writer/*.cc table/*.cc library/*.cc tools/*.cc faults/*_test.cc)
test_program(storage_test format_tests library_tests)
if(PINSTRIPE_BUILD_BENCHMARKS)
  add_dependencies(storage_test generate_requests)
endif()

test_objects(query_tests query/*.cc)
test_program(query_test query_tests)

function(pinstripe_pytest name module)
  add_test(NAME ${name}
    COMMAND ${PROJECT_SOURCE_DIR}/build/venv/bin/python -m pytest -q -rs -p no:cacheprovider ${module})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;PINSTRIPE_PROGRAMS=${PROJECT_BINARY_DIR}"
    # These take longer than most of the C++ tests, so they start first.
    COST 10
    # So that a skip shows in CTest's summary.
    SKIP_REGULAR_EXPRESSION "= [0-9]+ skipped in|^[0-9]+ skipped in")
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
