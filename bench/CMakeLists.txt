pinstripe_messages(request_messages request.proto)
pinstripe_messages(shape_messages
  shapes/floats.proto shapes/joins.proto shapes/nested.proto shapes/numbers.proto shapes/text.proto
  shapes/tiny.proto)

# All that `./dev bench` runs.
add_custom_target(bench_programs)
add_dependencies(bench_programs pinstripe)

# bench_program(dir/NAME.cc library...) makes the program NAME.
function(bench_program source)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE pinstripe_settings absl::strings ${ARGN})
  add_dependencies(bench_programs ${name})
endfunction()

bench_program(generators/generate_requests.cc request_messages)
bench_program(generators/generate_shape.cc shape_messages)
bench_program(timers/time_conversion.cc request_messages Threads::Threads)
bench_program(timers/time_library.cc request_messages pinstripe::pinstripe)
bench_program(timers/time_parse.cc request_messages)
bench_program(timers/time_query.cc pinstripe::pinstripe)
