add_library(lakesift_fuzz_targets OBJECT cache_directory.cc memory_files.cc targets.cc)
target_include_directories(lakesift_fuzz_targets PUBLIC ..)
target_link_libraries(lakesift_fuzz_targets PUBLIC lakesift_internal PkgConfig::lakesift_libzstd)
target_compile_options(lakesift_fuzz_targets PRIVATE -O0)

add_executable(lakesift_mutate mutate.cc)
target_link_libraries(lakesift_mutate PRIVATE lakesift_fuzz_targets)
target_compile_options(lakesift_mutate PRIVATE -O0)

if(LAKESIFT_FUZZ)
  add_executable(lakesift_fuzz libfuzzer.cc)
  target_link_libraries(lakesift_fuzz PRIVATE lakesift_fuzz_targets)
  target_link_options(lakesift_fuzz PRIVATE -fsanitize=fuzzer -static-libsan)
endif()
