cmake_minimum_required(VERSION 3.18)
project(ranktrace VERSION 0.1.0 LANGUAGES C ASM)

option(RANKTRACE_WERROR "Treat compiler warnings as errors" OFF)
option(RANKTRACE_SANITIZE "Build the tool and unit tests with ASan and UBSan; with Clang, the fuzzer too" OFF)
option(RANKTRACE_TESTS "Build the tests and benchmarks" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The build tree is laid out like an installation, so the tool finds its library in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ranktrace)
set(GENERATED ${PROJECT_BINARY_DIR}/generated)

add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wconversion;-Wshadow>")
if(RANKTRACE_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Werror>")
endif()
if(RANKTRACE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
  if(CMAKE_C_COMPILER_ID MATCHES Clang)
    set(RANKTRACE_FUZZ ON)
    # Clang's check of pointer arithmetic stops at NULL + 0, which is the end of each empty array
    # here. ASan still sees any access through a wrong pointer.
    add_compile_options($<$<COMPILE_LANGUAGE:C>:-fsanitize=fuzzer-no-link>
                        -fno-sanitize=pointer-overflow ${RANKTRACE_FUZZ_FLAGS})
  endif()
endif()

include(cmake/Dependencies.cmake)
include(cmake/FindMpiFamilies.cmake)
include(cmake/MpiProgram.cmake)
add_subdirectory(src)
include(cmake/ScorePShim.cmake)
add_subdirectory(python)
include(cmake/Packaging.cmake)

if(RANKTRACE_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
