pinstripe_folder(base LINKS
  absl::flat_hash_map absl::flat_hash_set absl::function_ref absl::status absl::statusor
  absl::str_format absl::strings absl::time protobuf::libprotobuf Threads::Threads
  $<BUILD_INTERFACE:pinstripe_highway>)

# Only a header, in a folder that is named for its version.
file(GLOB dragonbox_folders /usr/include/dragonbox-* /usr/local/include/dragonbox-*)
find_path(DRAGONBOX_INCLUDE_DIR dragonbox/dragonbox.h PATHS ${dragonbox_folders} REQUIRED)
set_source_files_properties(number_text.cc PROPERTIES
  COMPILE_OPTIONS "-isystem;${DRAGONBOX_INCLUDE_DIR}")
