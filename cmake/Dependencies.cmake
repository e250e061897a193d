# The libraries that ranktrace uses. A missing one is named with its Debian package.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

function(require_library prefix module package)
  pkg_check_modules(${prefix} QUIET IMPORTED_TARGET GLOBAL ${module})
  if(NOT ${prefix}_FOUND)
    message(FATAL_ERROR "ranktrace needs ${module} (Debian: ${package}). "
                        "If it is in a prefix of your own, add that to CMAKE_PREFIX_PATH.")
  endif()
endfunction()

require_library(ZSTD libzstd>=1.4.0 libzstd-dev)
require_library(XXHASH libxxhash>=0.8.0 libxxhash-dev)
require_library(DW libdw libdw-dev)
require_library(JANSSON jansson libjansson-dev)
require_library(MICROHTTPD libmicrohttpd>=0.9.71 libmicrohttpd-dev)
require_library(ZLIB zlib zlib1g-dev)
require_library(EXPAT expat libexpat1-dev)

option(RANKTRACE_OTF2 "Read and write OTF2 if its library is found" ON)
if(RANKTRACE_OTF2)
  pkg_check_modules(OTF2 QUIET IMPORTED_TARGET GLOBAL otf2>=3.0)
endif()
if(NOT RANKTRACE_OTF2 OR NOT OTF2_FOUND)
  set(OTF2_FOUND FALSE)
  message(STATUS "Building without OTF2 (Debian: libotf2-trace-dev)")
endif()
