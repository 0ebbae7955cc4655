execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS NOSTRIP STABLE_ABI)
lakesift_add_joined(_core ${PROJECT_SOURCE_DIR}/src
  arrow.cc calls.cc cuda.cc errors.cc expr.cc gil.cc hybrid.cc module.cc options.cc sources.cc
  storage.cc)
target_link_libraries(_core PRIVATE lakesift_cli)
foreach(library nanobind-static nanobind-static-abi3)
  if(TARGET ${library})
    target_compile_options(${library} PRIVATE -w)
  endif()
endforeach()

if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION lakesift)
  if(LAKESIFT_ZONEINFO)
    install(DIRECTORY ${LAKESIFT_ZONEINFO}/ DESTINATION lakesift/zoneinfo)
  endif()
elseif(LAKESIFT_CUDA OR LAKESIFT_SANITIZE)
  # In a package of its own, which leaves the checkout's module as it is.
  set(package ${PROJECT_BINARY_DIR}/python/lakesift)
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
  file(MAKE_DIRECTORY ${package})
  file(GLOB package_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/lakesift/*)
  list(FILTER package_files EXCLUDE REGEX "(\\.so|/__pycache__)$")
  foreach(path IN LISTS package_files)
    cmake_path(GET path FILENAME name)
    file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
  endforeach()
else()
  # Beside the package's sources, so that a checkout can be imported as it is.
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_SOURCE_DIR}/python/lakesift)
endif()
