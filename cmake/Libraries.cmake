# The system libraries that lakesift links. The installed package includes this file too, since
# whoever links the static library needs them as well.
#
# Sets LAKESIFT_LIBRARIES to their targets, and LAKESIFT_MISSING to the Debian packages of those
# that were not found.

set(LAKESIFT_MISSING "")

find_package(Threads REQUIRED)
set(LAKESIFT_LIBRARIES Threads::Threads ${CMAKE_DL_LIBS})

find_package(PkgConfig QUIET)
if(NOT PKG_CONFIG_FOUND)
  list(APPEND LAKESIFT_MISSING pkg-config)
endif()

macro(lakesift_cmake_package name target debian_package)
  find_package(${name} CONFIG QUIET)
  if(NOT ${name}_FOUND)
    list(APPEND LAKESIFT_MISSING ${debian_package})
  endif()
  list(APPEND LAKESIFT_LIBRARIES ${target})
endmacro()

macro(lakesift_pkg_config name debian_package)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(lakesift_${name} QUIET IMPORTED_TARGET ${name})
    if(NOT lakesift_${name}_FOUND)
      list(APPEND LAKESIFT_MISSING ${debian_package})
    endif()
  endif()
  list(APPEND LAKESIFT_LIBRARIES PkgConfig::lakesift_${name})
endmacro()

# Through a target, so that the installed package holds no path of the machine that built it.
macro(lakesift_library name debian_package)
  find_library(LAKESIFT_${name}_LIBRARY ${name})
  if(NOT LAKESIFT_${name}_LIBRARY)
    list(APPEND LAKESIFT_MISSING ${debian_package})
  elseif(NOT TARGET lakesift::${name})
    add_library(lakesift::${name} UNKNOWN IMPORTED)
    set_target_properties(lakesift::${name} PROPERTIES IMPORTED_LOCATION ${LAKESIFT_${name}_LIBRARY})
  endif()
  list(APPEND LAKESIFT_LIBRARIES lakesift::${name})
endmacro()

# One message for all that is missing, so that one command installs it.
function(lakesift_describe_missing out)
  list(REMOVE_DUPLICATES LAKESIFT_MISSING)
  list(JOIN LAKESIFT_MISSING " " packages)
  set(${out} "lakesift needs system packages that were not found. On Debian or Ubuntu:\n  apt-get install ${packages}\n" PARENT_SCOPE)
endfunction()

lakesift_cmake_package(fmt fmt::fmt libfmt-dev)
lakesift_cmake_package(simdjson simdjson::simdjson libsimdjson-dev)
lakesift_pkg_config(libbrotlidec libbrotli-dev)
lakesift_pkg_config(libcrypto libssl-dev)
lakesift_pkg_config(libcurl libcurl4-openssl-dev)
lakesift_pkg_config(libdeflate libdeflate-dev)
lakesift_pkg_config(libhwy libhwy-dev)
lakesift_pkg_config(libisal libisal-dev)
lakesift_pkg_config(liblz4 liblz4-dev)
lakesift_pkg_config(liblzma liblzma-dev)
lakesift_pkg_config(libutf8proc libutf8proc-dev)
lakesift_pkg_config(libxxhash libxxhash-dev)
lakesift_pkg_config(libzstd libzstd-dev)
lakesift_pkg_config(pugixml libpugixml-dev)
lakesift_pkg_config(re2 libre2-dev)
lakesift_library(bz2 libbz2-dev)
lakesift_library(cctz libcctz-dev)
