execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS NOSTRIP arrow.cc callbacks.cc errors.cc hybrid.cc module.cc options.cc)
target_link_libraries(_core PRIVATE lakesift_cli)
if(TARGET nanobind-static)
  target_compile_options(nanobind-static PRIVATE -w)
endif()

if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION lakesift)
else()
  # Beside the package's sources, so that a checkout can be imported as it is.
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_SOURCE_DIR}/python/lakesift)
endif()
