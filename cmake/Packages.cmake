# `cmake --install`, and a .deb from `cpack`.

include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/swell)
install(TARGETS ${swell_commands})
install(TARGETS swell swell_static EXPORT swell INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT swell NAMESPACE swell:: FILE swell-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(swell-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/swell-config-version.cmake DESTINATION ${package_folder})
install(DIRECTORY include/swell TYPE INCLUDE)
install(DIRECTORY docs examples TYPE DOC)

# The paths are relative to the file, so the installed tree may move.
file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
get_target_property(static_dependencies swell_static INTERFACE_LINK_LIBRARIES)
list(JOIN static_dependencies " -l" static_dependencies)
configure_file(cmake/swell.pc.in swell.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/swell.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

file(RELATIVE_PATH toolchain_to_commands ${CMAKE_INSTALL_FULL_DATADIR}/swell ${CMAKE_INSTALL_FULL_BINDIR})
configure_file(cmake/toolchain.cmake.in toolchain.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/toolchain.cmake DESTINATION ${CMAKE_INSTALL_DATADIR}/swell)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The swell developers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
