# Finds one compiler wrapper for each MPI ABI. The recorder needs only their headers.
#
# Sets MPI_FAMILIES to a list out of "openmpi" and "mpich", and for each of them
# MPI_<family>_WRAPPER, MPI_<family>_INCLUDES and MPI_<family>_VERSION (of the standard).
set(RANKTRACE_MPICC "" CACHE STRING
    "MPI C compiler wrappers to build for, separated by semicolons; empty to search PATH")

set(wrappers ${RANKTRACE_MPICC})
if(NOT wrappers)
  set(wrappers ${MPI_C_COMPILER} $ENV{MPICC} mpicc mpicc.openmpi mpicc.mpich mpiicx mpiicc cc)
endif()

set(probe ${PROJECT_BINARY_DIR}/CMakeFiles/mpi_probe.c)
file(WRITE ${probe} "#include <mpi.h>
#if defined(OPEN_MPI)
ranktrace_family openmpi MPI_VERSION
#elif defined(MPICH_NAME) || defined(MPICH)
ranktrace_family mpich MPI_VERSION
#endif
")

set(MPI_FAMILIES "")
foreach(name IN LISTS wrappers)
  unset(wrapper CACHE)
  find_program(wrapper ${name})
  set(output "")
  if(wrapper)
    execute_process(COMMAND ${wrapper} -E ${probe} OUTPUT_VARIABLE output ERROR_QUIET)
  endif()
  if(NOT output MATCHES "ranktrace_family ([a-z]+)[ \n]+(#[^\n]*\n *)*([0-9]+)")
    if(RANKTRACE_MPICC)
      message(FATAL_ERROR "${name} does not compile for Open MPI or an MPI of the MPICH family")
    endif()
    continue()
  endif()
  set(family ${CMAKE_MATCH_1})
  set(version ${CMAKE_MATCH_3})
  if(NOT family IN_LIST MPI_FAMILIES AND output MATCHES "\"([^\"\n]*)/mpi\\.h\"")
    list(APPEND MPI_FAMILIES ${family})
    set(MPI_${family}_WRAPPER ${wrapper})
    set(MPI_${family}_INCLUDES ${CMAKE_MATCH_1})
    set(MPI_${family}_VERSION ${version})
    message(STATUS "Recording ${family}: ${CMAKE_MATCH_1}/mpi.h")
  endif()
endforeach()
unset(wrapper CACHE)

if(NOT MPI_FAMILIES)
  message(WARNING "No MPI was found, so this build reads traces but records none. "
                  "Load an MPI module, or name its mpicc in RANKTRACE_MPICC.")
endif()
