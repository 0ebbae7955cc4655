# All that a build needs comes from the system. What is missing stops it, named by Debian package.

include(${CMAKE_CURRENT_LIST_DIR}/Libraries.cmake)

macro(lakesift_header header debian_package)
  string(MAKE_C_IDENTIFIER "${header}_DIR" folder)
  find_path(${folder} ${header})
  if(${folder})
    include_directories(SYSTEM ${${folder}})
  else()
    list(APPEND LAKESIFT_MISSING ${debian_package})
  endif()
endmacro()

lakesift_header(bzlib.h libbz2-dev)
lakesift_header(cctz/time_zone.h libcctz-dev)
lakesift_header(CLI/CLI.hpp libcli11-dev)
lakesift_header(fast_float/fast_float.h libfast-float-dev)
lakesift_header(protozero/pbf_reader.hpp libprotozero-dev)

if(LAKESIFT_PYTHON)
  find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
  if(NOT Python_FOUND)
    list(APPEND LAKESIFT_MISSING python3-dev)
  endif()
endif()

if(LAKESIFT_TESTS)
  find_package(GTest CONFIG QUIET)
  if(NOT TARGET GTest::gmock)
    list(APPEND LAKESIFT_MISSING libgtest-dev libgmock-dev)
  endif()
  find_package(Snappy CONFIG QUIET)  # The oracle for our own decoder.
  if(NOT Snappy_FOUND)
    list(APPEND LAKESIFT_MISSING libsnappy-dev)
  endif()
endif()

if(LAKESIFT_MISSING)
  lakesift_describe_missing(complaint)
  message(FATAL_ERROR "${complaint}")
endif()
