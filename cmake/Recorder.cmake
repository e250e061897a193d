# The preloaded library. It must need no shared library but libc, so zstd is linked in.
find_library(ZSTD_ARCHIVE libzstd.a HINTS ${ZSTD_LIBRARY_DIRS} ${ZSTD_LIBDIR})
if(NOT ZSTD_ARCHIVE)
  message(STATUS "There is no libzstd.a, so recorded programs will load zstd's shared library")
  set(ZSTD_ARCHIVE ${ZSTD_LINK_LIBRARIES})
endif()

function(set_recorder_options target)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON
                        C_VISIBILITY_PRESET hidden)
  target_include_directories(${target} SYSTEM PRIVATE ${XXHASH_INCLUDE_DIRS})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  # Exceptions of C++ error handlers unwind through the wrappers.
  target_compile_options(${target} PRIVATE -fasynchronous-unwind-tables)
  # Merged into vectors, the small stores of the wrappers stall the loads that follow them.
  target_compile_options(${target} PRIVATE -fno-tree-slp-vectorize)
endfunction()

set_source_files_properties(store/intervals.c PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)

file(GLOB sources CONFIGURE_DEPENDS record/*.c record/regions/*.c record/mpi/*.c record/mpi/*.S)
file(GLOB abi_sources CONFIGURE_DEPENDS record/mpi/abi/*.c)
add_library(recorder MODULE ${sources})
set_recorder_options(recorder)
set_target_properties(recorder PROPERTIES OUTPUT_NAME ranktrace)
target_compile_definitions(recorder PRIVATE RANKTRACE_MPI_FAMILIES="${families}")

# The header lies among Clang's own, which another compiler must not see, so it is copied out.
file(GLOB clang_headers /usr/lib/llvm-*/lib/clang/*/include /usr/lib*/clang/*/include)
find_path(OMPT_INCLUDE_DIR omp-tools.h HINTS ${clang_headers})
if(OMPT_INCLUDE_DIR)
  configure_file(${OMPT_INCLUDE_DIR}/omp-tools.h ${GENERATED}/ompt/omp-tools.h COPYONLY)
  file(GLOB openmp_sources CONFIGURE_DEPENDS record/openmp/*.c)
  target_sources(recorder PRIVATE ${openmp_sources})
  target_include_directories(recorder SYSTEM PRIVATE ${GENERATED}/ompt)
  target_compile_definitions(keeper PRIVATE RECORDS_OPENMP)
  set_property(SOURCE cli/features.c APPEND PROPERTY COMPILE_DEFINITIONS RECORDS_OPENMP)
else()
  message(STATUS "There is no omp-tools.h (Debian: libomp-dev), so OpenMP will not be recorded")
endif()

foreach(family IN LISTS MPI_FAMILIES)
  add_library(recorder_${family} OBJECT ${abi_sources})
  set_recorder_options(recorder_${family})
  target_include_directories(recorder_${family} SYSTEM PRIVATE ${MPI_${family}_INCLUDES})
  target_compile_definitions(recorder_${family} PRIVATE ABI_NAME="${family}"
                             $<$<BOOL:${RANKTRACE_TESTS}>:CHECK_PROTOTYPES>)
  target_sources(recorder PRIVATE $<TARGET_OBJECTS:recorder_${family}>)
endforeach()

add_dependencies(recorder store base)
target_link_libraries(recorder PRIVATE $<TARGET_FILE:store> $<TARGET_FILE:base> ${ZSTD_ARCHIVE}
                      Threads::Threads ${CMAKE_DL_LIBS})
# Binding now keeps the loader out of the children that share the program's memory.
target_link_options(recorder PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,defs LINKER:-z,now
                    LINKER:--gc-sections LINKER:--as-needed)
install(TARGETS recorder LIBRARY DESTINATION lib/ranktrace)

# The programs that `doctor` and `calibrate` run, linked by each MPI's own wrapper.
file(GLOB probe_headers probe/*.h)
foreach(family IN LISTS MPI_FAMILIES)
  foreach(name probe gauge)
    set(program ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${name}-${family})
    set(stem ${CMAKE_CURRENT_SOURCE_DIR}/probe/${name})
    add_custom_command(OUTPUT ${program} DEPENDS ${stem}.c ${probe_headers}
      COMMAND ${MPI_${family}_WRAPPER} -std=gnu11 -O2 -Wall -Wextra -Wconversion
              $<$<BOOL:${RANKTRACE_WERROR}>:-Werror> -I${CMAKE_CURRENT_SOURCE_DIR} ${stem}.c
              -o ${program}
      COMMAND_EXPAND_LISTS VERBATIM)
    add_custom_target(${name}_${family} ALL DEPENDS ${program})
    install(PROGRAMS ${program} DESTINATION lib/ranktrace)
  endforeach()
endforeach()
