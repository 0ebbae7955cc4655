# Gives the library its CUDA drivers, or a stand-in. No other source sees a different flag, so a
# compiler cache serves builds with and without CUDA alike.

set(backend ${PROJECT_SOURCE_DIR}/src/cuda/backend)
if(NOT LAKESIFT_CUDA)
  target_sources(lakesift PRIVATE ${backend}/absent.cc)
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  # Machine code for Ampere, Ada, Hopper and Blackwell; any later GPU compiles the PTX of 90.
  set(CMAKE_CUDA_ARCHITECTURES 80-real 90 100-real 120-real)
endif()
enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 13)
  message(FATAL_ERROR "LAKESIFT_CUDA needs CUDA 13, not ${CMAKE_CUDA_COMPILER_VERSION}")
endif()
find_package(CUDAToolkit REQUIRED)

add_library(lakesift_kernels OBJECT ${backend}/launch.cu ${backend}/sum.cu)
target_include_directories(lakesift_kernels PRIVATE src)
set_target_properties(lakesift_kernels PROPERTIES
  CUDA_STANDARD 17
  CUDA_VISIBILITY_PRESET hidden
  # In place of the host compiler's options, which nvcc does not take.
  COMPILE_OPTIONS "--compress-mode=size;-Xcompiler=-Wall,-Wextra;$<$<BOOL:${LAKESIFT_WERROR}>:--Werror=all-warnings>"
  # clang-tidy sees the kernels through the emulator.
  EXPORT_COMPILE_COMMANDS OFF)
set_source_files_properties(${backend}/launch.cu PROPERTIES
  COMPILE_OPTIONS -Xptxas=--warn-on-spills,--warn-on-local-memory-usage)

target_sources(lakesift PRIVATE
  ${backend}/emulator.cc ${backend}/gpu.cc ${backend}/lanes.cc $<TARGET_OBJECTS:lakesift_kernels>)
list(TRANSFORM CUDAToolkit_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE toolkit_headers)
set_source_files_properties(${backend}/gpu.cc PROPERTIES COMPILE_OPTIONS "${toolkit_headers}")
# The runtime is linked statically and finds the driver by itself, so programs start without either.
find_library(LAKESIFT_CUDART cudart_static HINTS ${CUDAToolkit_LIBRARY_DIR} REQUIRED)
target_link_libraries(lakesift PRIVATE ${LAKESIFT_CUDART} ${CMAKE_DL_LIBS} rt)
