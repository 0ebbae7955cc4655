add_executable(lakesift_fail_allocations fail_allocations.cc)
target_link_libraries(lakesift_fail_allocations PRIVATE lakesift)
target_link_options(lakesift_fail_allocations PRIVATE LINKER:--wrap=aligned_alloc,--wrap=_Znwm)
target_compile_options(lakesift_fail_allocations PRIVATE -O0)
