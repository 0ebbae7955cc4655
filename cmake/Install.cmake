# What `cmake --install` gives: the command, the library, its headers and its CMake package.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/lakesift)

set_target_properties(lakesift_command PROPERTIES EXPORT_NAME command)
install(TARGETS lakesift lakesift_command EXPORT lakesift INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/lakesift TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

install(EXPORT lakesift NAMESPACE lakesift:: FILE lakesiftTargets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/lakesiftConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(
  FILES cmake/lakesiftConfig.cmake cmake/Libraries.cmake ${PROJECT_BINARY_DIR}/lakesiftConfigVersion.cmake
  DESTINATION ${package_dir})
