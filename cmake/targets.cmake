# Only Highway's headers are used; base/simd.h says why.
find_package(hwy REQUIRED)
add_library(pinstripe_highway INTERFACE)
get_target_property(highway_headers hwy::hwy INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(pinstripe_highway SYSTEM INTERFACE ${highway_headers})
target_compile_definitions(pinstripe_highway INTERFACE
  HWY_IS_DEBUG_BUILD=0 "HWY_DISABLED_TARGETS=(HWY_AVX3|HWY_AVX3_DL|HWY_SSSE3)")

# Loading the shared libraries takes longer than a small query does.
if(PINSTRIPE_LINK_ARCHIVES)
  set(CMAKE_CXX_LINKER_LAUNCHER ${CMAKE_CURRENT_LIST_DIR}/prefer_archives.sh)
endif()

# Settings for every target of the project.
add_library(pinstripe_settings INTERFACE)
target_include_directories(pinstripe_settings INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR};${PROJECT_SOURCE_DIR}/include>")
target_compile_features(pinstripe_settings INTERFACE cxx_std_20)
# A project that includes this one chooses its own warnings.
if(PROJECT_IS_TOP_LEVEL)
  target_compile_options(pinstripe_settings INTERFACE
    "$<BUILD_INTERFACE:-Wall;-Wextra;-Wno-missing-field-initializers>"
    # GCC 12 sees overlapping and overlong copies in ordinary uses of std::string.
    "$<BUILD_INTERFACE:$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-stringop-overflow;-Wno-array-bounds>>"
    # Collecting garbage only above 1 GiB saves GCC a tenth of its time.
    "$<BUILD_INTERFACE:$<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1048576>>")
endif()
target_compile_options(pinstripe_settings INTERFACE
  # A fused multiply-add rounds differently, and results must not depend on the processor.
  $<BUILD_INTERFACE:-ffp-contract=off>
  $<BUILD_INTERFACE:$<$<BOOL:${PINSTRIPE_WARNINGS_AS_ERRORS}>:-Werror>>)

# pinstripe_precompile(TARGET header...)
#
# Precompiles the headers that most files include, and any further ones.
function(pinstripe_precompile target)
  target_precompile_headers(${target} PRIVATE
    <algorithm> <chrono> <cmath> <deque> <filesystem> <functional> <future> <map> <numeric> <span>
    <absl/container/flat_hash_map.h> <absl/container/flat_hash_set.h> <absl/status/statusor.h>
    <absl/strings/str_format.h> <absl/strings/str_join.h> <absl/strings/str_split.h>
    <google/protobuf/descriptor.pb.h> ${ARGN})
endfunction()

# pinstripe_unit(NAME HEADERS pattern...)
#
# Makes an object library of the matching files, with the precompiled header of the target HEADERS.
# They are compiled as one unit, so that the templates which they have in common are instantiated
# once. So the names in their anonymous namespaces must differ.
function(pinstripe_unit name headers)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name} OBJECT ${sources})
  target_link_libraries(${name} PRIVATE pinstripe_dependencies)
  target_precompile_headers(${name} REUSE_FROM ${headers})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ${PINSTRIPE_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# pinstripe_messages(TARGET file.proto...)
#
# Makes a library of generated code. "dir/file.proto" in the project gives "dir/file.pb.h".
function(pinstripe_messages target)
  set(generated ${PROJECT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${generated})
  add_library(${target} STATIC)
  foreach(proto IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH proto NORMALIZE)
    cmake_path(RELATIVE_PATH proto BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE stem)
    cmake_path(REMOVE_EXTENSION stem)
    set(outputs ${generated}/${stem}.pb.cc ${generated}/${stem}.pb.h)
    add_custom_command(OUTPUT ${outputs}
      COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --cpp_out ${generated} ${proto}
      DEPENDS ${proto} VERBATIM)
    target_sources(${target} PRIVATE ${outputs})
  endforeach()
  target_include_directories(${target} SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
  target_link_libraries(${target} PUBLIC protobuf::libprotobuf ZLIB::ZLIB)
endfunction()
