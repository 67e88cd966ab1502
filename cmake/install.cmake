# What `cmake --install` and CPack put in place: the command, the library and its CMake package.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/pinstripe)
set_target_properties(pinstripe_library PROPERTIES EXPORT_NAME pinstripe)

install(TARGETS pinstripe)
set(completion ${PROJECT_BINARY_DIR}/tools/completion)
install(FILES ${completion}.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME pinstripe)
install(FILES ${completion}.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions RENAME _pinstripe)
install(FILES ${completion}.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d RENAME pinstripe.fish)
install(TARGETS pinstripe_settings pinstripe_proto pinstripe_dependencies pinstripe_library EXPORT pinstripe
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/pinstripe TYPE INCLUDE)
install(EXPORT pinstripe NAMESPACE pinstripe:: FILE targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(pinstripe-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/pinstripe-config.cmake cmake/dependencies.cmake
              ${PROJECT_BINARY_DIR}/pinstripe-config-version.cmake DESTINATION ${package_folder})
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# The command holds these libraries and the wheel bundles some, so both carry their licences.
# `./dev packages` builds on Debian, which keeps them here.
foreach(package IN ITEMS libabsl-dev libbsd-dev libcli11-dev libdragonbox-dev libedit-dev
    libhwy-dev libncurses-dev libisal-dev libprotobuf-dev libre2-dev libsimdjson-dev libsnappy-dev
    libutf8proc-dev libxxhash-dev libzstd-dev pybind11-dev zlib1g-dev)
  set(licence FILES /usr/share/doc/${package}/copyright RENAME ${package}.txt OPTIONAL)
  if(SKBUILD)
    install(${licence} DESTINATION ${SKBUILD_METADATA_DIR}/licenses/third-party COMPONENT wheel)
  else()
    install(${licence} DESTINATION ${CMAKE_INSTALL_DOCDIR}/third-party)
  endif()
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Pinstripe authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Protocol Buffers records by column, with SQL")
set(CPACK_PACKAGE_DESCRIPTION "The pinstripe command, and the C++ library with its headers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Only for building against the library.
string(JOIN ", " CPACK_DEBIAN_PACKAGE_SUGGESTS libabsl-dev libisal-dev libprotobuf-dev libre2-dev
  libsimdjson-dev libsnappy-dev libutf8proc-dev libxxhash-dev libzstd-dev pkg-config zlib1g-dev)
include(CPack)
