test_objects(fuzz_targets *_target.cc reseal.cc sample_files.cc)
test_objects(damage_tests *_test.cc)
test_program(damage_test damage_tests fuzz_targets)

# Only clang can link it.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer.cc)
target_link_libraries(fuzzer PRIVATE fuzz_targets)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
