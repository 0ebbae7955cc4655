# The Python package runs the same command line, so all but main() is a library.
add_library(lakesift_cli STATIC)
lakesift_add_joined(lakesift_cli ${PROJECT_SOURCE_DIR}/src
  arguments.cc cli.cc completion.cc console.cc params.cc rejects.cc)
target_link_libraries(lakesift_cli PUBLIC lakesift_internal)

add_executable(lakesift_command main.cc)
set_target_properties(lakesift_command PROPERTIES OUTPUT_NAME lakesift RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(lakesift_command PRIVATE lakesift_cli)
