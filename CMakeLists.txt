cmake_minimum_required(VERSION 3.25)
project(lakesift VERSION 0.1.0 LANGUAGES CXX)

option(LAKESIFT_PYTHON "Build the Python module" OFF)
option(LAKESIFT_CUDA "Build the CUDA back end of the hybrid scan" OFF)
option(LAKESIFT_TESTS "Build the C++ tests and examples" OFF)
option(LAKESIFT_INSTALL "Install the command, the library and its CMake package" ${PROJECT_IS_TOP_LEVEL})
option(LAKESIFT_WERROR "Treat compiler warnings as errors" OFF)
option(LAKESIFT_ASSERTS "Keep assertions in an optimised build" OFF)
set(LAKESIFT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/CompilerSettings.cmake)
include(cmake/Dependencies.cmake)

# Every folder of src/ is part of the library, except the two programs built on it and the
# CUDA drivers, which Cuda.cmake chooses from.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cc)
list(FILTER library_sources EXCLUDE REGEX "/src/(cli|python|cuda/backend)/[^/]*$")
add_library(lakesift STATIC ${library_sources})
add_library(lakesift::lakesift ALIAS lakesift)
target_compile_features(lakesift PUBLIC cxx_std_20)
target_compile_definitions(lakesift PRIVATE LAKESIFT_VERSION="${PROJECT_VERSION}")
target_include_directories(lakesift PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE src)
target_link_libraries(lakesift PRIVATE ${LAKESIFT_LIBRARIES})
include(cmake/Cuda.cmake)

# For the code that sees the library's private headers.
add_library(lakesift_internal INTERFACE)
target_include_directories(lakesift_internal INTERFACE src)
target_link_libraries(lakesift_internal INTERFACE lakesift fmt::fmt)

add_subdirectory(src/cli)
if(LAKESIFT_PYTHON)
  add_subdirectory(src/python)
endif()
if(LAKESIFT_INSTALL)
  include(cmake/Install.cmake)
endif()
if(LAKESIFT_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
