# The Python tests run these.
foreach(example IN ITEMS scan deferred_columns hybrid_scan own_source)
  add_executable(example_${example} ${example}.cc)
  target_link_libraries(example_${example} PRIVATE lakesift::lakesift)
endforeach()
