# Compiles the sources of each folder as one. Most of a file's time goes into the headers and the
# templates that it shares with its neighbours. So no two files of a folder may define one name.
#
# CMake's own unity build names the sources by absolute paths, which a compiler cache cannot share
# between checkouts. `root` must be among the target's include directories.
function(lakesift_add_joined target root)
  if(NOT LAKESIFT_JOIN_SOURCES)
    target_sources(${target} PRIVATE ${ARGN})
    return()
  endif()
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${root})
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "${folder}" name)
    list(APPEND names ${name})
    string(APPEND text_of_${name} "#include \"${source}\"  // NOLINT(bugprone-suspicious-include)\n")
  endforeach()
  list(REMOVE_DUPLICATES names)
  foreach(name IN LISTS names)
    set(joined ${CMAKE_CURRENT_BINARY_DIR}/joined/${name}.cc)
    file(CONFIGURE OUTPUT ${joined} CONTENT "${text_of_${name}}")
    target_sources(${target} PRIVATE ${joined})
    # GCC stops inlining once a large file has grown by 40%, and the text parsers then make a call
    # for each token.
    if(name MATCHES "^format_(csv|json)$" AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
      set_source_files_properties(${joined} PROPERTIES COMPILE_OPTIONS --param=inline-unit-growth=400)
    endif()
  endforeach()
  # GCC takes a file that is included for a header.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endfunction()
