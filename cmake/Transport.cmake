# One module for each MPI ABI lets `mpirun -n N ranktrace report` share its work. Each is linked by
# its MPI's own wrapper; an MPI without shared libraries gets none.
set(transport_source ${PROJECT_SOURCE_DIR}/src/transport/mpi_transport.c)
file(GLOB transport_headers ${PROJECT_SOURCE_DIR}/src/base/*.h)
file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

foreach(family IN LISTS MPI_FAMILIES)
  set(compile ${MPI_${family}_WRAPPER} -std=gnu11 -O2 -g -shared -fPIC -Wall -Wextra -Wconversion
              -I${PROJECT_SOURCE_DIR}/src ${transport_source})
  execute_process(COMMAND ${compile} -o ${PROJECT_BINARY_DIR}/CMakeFiles/transport_probe.so
                  RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    message(WARNING "${MPI_${family}_WRAPPER} cannot link a shared object, so a report that is "
                    "started by its launcher will run in one process.")
    continue()
  endif()
  set(module ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/transport-${family}.so)
  add_custom_command(OUTPUT ${module} DEPENDS ${transport_source} ${transport_headers}
    COMMAND ${compile} $<$<BOOL:${RANKTRACE_WERROR}>:-Werror> -o ${module}
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(transport_${family} ALL DEPENDS ${module})
  add_dependencies(ranktrace transport_${family})
  install(PROGRAMS ${module} DESTINATION lib/ranktrace)
endforeach()
