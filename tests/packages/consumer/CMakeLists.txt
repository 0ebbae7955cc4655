# An outside project, as docs/installing.md shows one.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

find_package(lakesift 0.1 REQUIRED)
add_executable(app scan.cc)
target_link_libraries(app PRIVATE lakesift::lakesift)
