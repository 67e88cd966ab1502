# A sanitizer has its own operator new and pthread_create.
if(CMAKE_CXX_FLAGS_RELEASE MATCHES "-fsanitize")
  return()
endif()

# A program of its own, since it replaces those two.
test_objects(allocation_tests *.cc ${PROJECT_SOURCE_DIR}/tools/common/failed_allocations.cc)
test_program(allocation_test allocation_tests ${CMAKE_DL_LIBS})
target_link_options(allocation_test PRIVATE
  LINKER:--wrap=malloc LINKER:--wrap=posix_memalign LINKER:--wrap=mmap)
