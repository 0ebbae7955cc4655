set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
if(LAKESIFT_ASSERTS)
  string(REPLACE "-DNDEBUG" "" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
endif()

add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 reports these falsely inside std::string, std::optional and std::variant.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
if(LAKESIFT_WERROR)
  add_compile_options(-Werror)
endif()

# Bitmaps need the POPCNT instruction. Anything newer is chosen at run time, in src/simd.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_compile_options(-march=x86-64-v2)
endif()

if(LAKESIFT_SANITIZE)
  add_compile_definitions(LAKESIFT_SANITIZE)
  add_compile_options(-fsanitize=${LAKESIFT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${LAKESIFT_SANITIZE})
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 15)
    add_compile_options(-fno-sanitize=function)  # It cannot compile a coroutine with this check.
  endif()
endif()
if(LAKESIFT_FUZZ)
  # Not fuzzer-no-link, whose extra hooks the Python module could not do without.
  add_compile_options(-fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp)
endif()
