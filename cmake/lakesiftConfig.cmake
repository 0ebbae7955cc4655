# For find_package(lakesift). It gives the targets lakesift::lakesift and lakesift::command.

include(${CMAKE_CURRENT_LIST_DIR}/Libraries.cmake)
if(LAKESIFT_MISSING)
  lakesift_describe_missing(lakesift_NOT_FOUND_MESSAGE)
  set(lakesift_FOUND FALSE)
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/lakesiftTargets.cmake)
