test_objects(differential_tests *.cc)
# Unoptimised, the interpreter takes most of the time. The precompiled header only suits -O0.
target_compile_options(differential_tests PRIVATE -O1)
set_target_properties(differential_tests PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
test_program(differential_test differential_tests)

# The Python is looked for when the test runs, since ./dev test may install it after configuring.
function(duckdb_test name suite)
  add_test(NAME ${name}
    COMMAND sh -c [[test -x "$0" || { echo "skipped: $0 is missing"; exit 77; }; exec "$0" "$@"]]
            ${PROJECT_SOURCE_DIR}/build/venv/bin/python
            ${CMAKE_CURRENT_SOURCE_DIR}/duckdb_test.py $<TARGET_FILE:pinstripe> ${suite})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 COST 10)
endfunction()

duckdb_test(Differential.FlatQueriesAgreeWithDuckDB flat)
duckdb_test(Differential.JoinsSetsAndWindowsAgreeWithDuckDB joins)

if(PINSTRIPE_BUILD_PYTHON)
  pinstripe_pytest(Differential.FunctionsAgreeWithDuckDB ${CMAKE_CURRENT_SOURCE_DIR}/test_functions.py)
  pinstripe_pytest(Differential.StrptimeAgreesWithDuckDB ${CMAKE_CURRENT_SOURCE_DIR}/test_strptime.py)
endif()
