# The library pinstripe::pinstripe.
pinstripe_messages(pinstripe_proto proto/metadata.proto)

add_library(pinstripe_dependencies INTERFACE)
target_link_libraries(pinstripe_dependencies INTERFACE pinstripe_settings pinstripe_proto
  absl::flat_hash_map absl::flat_hash_set absl::function_ref absl::status absl::statusor
  absl::str_format absl::strings absl::time protobuf::libprotobuf Threads::Threads Snappy::snappy
  simdjson::simdjson PkgConfig::isal PkgConfig::re2 PkgConfig::utf8proc PkgConfig::xxhash
  PkgConfig::zstd $<BUILD_INTERFACE:pinstripe_highway>)

# The scripts and styles of inspect's web page.
file(GLOB assets CONFIGURE_DEPENDS library/inspect/html/assets/*)
set(embed ${PROJECT_SOURCE_DIR}/library/inspect/html/embed_assets.cmake)
add_custom_command(OUTPUT assets.cc
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=assets.cc -P ${embed} DEPENDS ${embed} ${assets} VERBATIM)

set(checked_sources "")
foreach(folder IN LISTS library_folders tool_folders python_folders)
  list(APPEND checked_sources ${folder}/*.cc ${folder}/*.h)
endforeach()
file(GLOB checked_sources CONFIGURE_DEPENDS ${checked_sources})
add_custom_command(OUTPUT folders_checked
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${PROJECT_SOURCE_DIR}/cmake/check_folders.cmake
  COMMAND ${CMAKE_COMMAND} -E touch folders_checked
  DEPENDS ${checked_sources} cmake/folders.cmake COMMENT "Checking the order of folders" VERBATIM)

add_library(pinstripe_library STATIC ${PROJECT_BINARY_DIR}/assets.cc ${PROJECT_BINARY_DIR}/folders_checked)
add_library(pinstripe::pinstripe ALIAS pinstripe_library)
target_link_libraries(pinstripe_library PUBLIC pinstripe_dependencies)

file(CONFIGURE OUTPUT empty.cc CONTENT "")
add_library(pinstripe_headers OBJECT ${PROJECT_BINARY_DIR}/empty.cc)
target_link_libraries(pinstripe_headers PRIVATE pinstripe_dependencies)
pinstripe_precompile(pinstripe_headers)

foreach(folder IN LISTS library_folders)
  string(MAKE_C_IDENTIFIER objects_${folder} objects)
  pinstripe_unit(${objects} pinstripe_headers ${folder}/*.cc)
  if(folder IN_LIST cold_folders)
    target_compile_options(${objects} PRIVATE ${PINSTRIPE_COLD_FLAGS})
  endif()
  target_sources(pinstripe_library PRIVATE $<TARGET_OBJECTS:${objects}>)
endforeach()

# The files below are compiled apart from the rest of their folders.

# Highway includes each of these once for each instruction set.
set_source_files_properties(
  assembler/short_varints.cc base/byte_set.cc format/encodings/flag_kernels.cc
  format/encodings/kernels.cc format/encodings/nibbles.cc format/encodings/word_kernels.cc
  query/index/hash_slots.cc query/values/kernels.cc shredder/varint_lists.cc
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Branches on the kind of a field are predicted better than one indirect jump.
set_source_files_properties(assembler/state_machine.cc shredder/record_shredder.cc PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -fno-jump-tables)

# Nothing reads errno or the exception flags, and keeping them right would rule out vectors.
set_source_files_properties(query/functions/math.cc PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math")

set_source_files_properties(format/pages/checksum_avx2.cc PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(format/pages/checksum_avx2.cc PROPERTIES COMPILE_OPTIONS -mavx2)
endif()

# Dragonbox is only a header, in a folder that is named for its version.
file(GLOB dragonbox_folders /usr/include/dragonbox-* /usr/local/include/dragonbox-*)
find_path(DRAGONBOX_INCLUDE_DIR dragonbox/dragonbox.h PATHS ${dragonbox_folders} REQUIRED)
set_source_files_properties(base/text/number_text.cc PROPERTIES
  COMPILE_OPTIONS "-isystem;${DRAGONBOX_INCLUDE_DIR}")
