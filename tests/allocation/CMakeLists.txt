# A sanitizer has its own operator new and pthread_create.
if(CMAKE_CXX_FLAGS_RELEASE MATCHES "-fsanitize")
  return()
endif()

# A program of its own, since it replaces those two.
add_executable(allocation_test allocation_test.cc shortage.cc)
target_link_libraries(allocation_test PRIVATE
  pinstripe_tools test_support GTest::gtest_main ${CMAKE_DL_LIBS})
target_link_options(allocation_test PRIVATE
  LINKER:--wrap=malloc LINKER:--wrap=posix_memalign LINKER:--wrap=mmap)
add_dependencies(allocation_test pinstripe)
gtest_discover_tests(allocation_test DISCOVERY_MODE PRE_TEST)
