add_executable(lakesift_cuda_check benchmark.cc main.cc memory_test.cc samples.cc self_test.cc
  writer.cc)
target_include_directories(lakesift_cuda_check PRIVATE ..)
target_link_libraries(lakesift_cuda_check PRIVATE lakesift_internal ${LAKESIFT_LIBRARIES} Snappy::snappy)
# It looks for its libraries, and theirs, in lib/ beside it; tools/cuda.sh bundle puts them there.
set_target_properties(lakesift_cuda_check PROPERTIES
  OUTPUT_NAME lakesift-cuda-check RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} BUILD_RPATH "$ORIGIN/lib")
target_link_options(lakesift_cuda_check PRIVATE LINKER:--disable-new-dtags,--gc-sections)
target_compile_options(lakesift_cuda_check PRIVATE -O1)
