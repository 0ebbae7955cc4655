file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *.cc)
list(FILTER test_sources EXCLUDE REGEX "/tests/(cuda|faults|fuzz)/[^/]*$")
add_executable(lakesift_tests ${test_sources})
target_include_directories(lakesift_tests PRIVATE .)
target_link_libraries(lakesift_tests PRIVATE lakesift_internal ${LAKESIFT_LIBRARIES} Snappy::snappy GTest::gmock GTest::gtest_main)
# What is tested is optimised; the tests themselves compile much sooner without it.
target_compile_options(lakesift_tests PRIVATE -O0)
add_test(NAME lakesift_tests COMMAND lakesift_tests)

add_subdirectory(faults)
add_subdirectory(fuzz)
if(LAKESIFT_CUDA)
  add_subdirectory(cuda)
endif()
