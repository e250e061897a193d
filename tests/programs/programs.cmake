set(here ${CMAKE_CURRENT_LIST_DIR})

# Every C program here is built for each MPI. GCC takes MPICH's MPI_STATUSES_IGNORE, which is the
# address 1, for an array that is too short.
set(quiet -Wno-stringop-overflow)
file(GLOB sources CONFIGURE_DEPENDS ${here}/*.c)
foreach(source IN LISTS sources)
  add_mpi_program(${source} FLAGS ${quiet})
endforeach()
foreach(name messages collectives windows files)
  add_mpi_program(${here}/${name}.c NAME ${name}_c FAMILIES mpich FLAGS ${quiet} -DLARGE_COUNT)
endforeach()
add_mpi_program(${here}/actor.c NAME actor_static FAMILIES mpich
  FLAGS ${quiet} -Wl,--as-needed -l:libmpich.a -lhwloc -lucp -lucs -lm)

add_mpi_program(${here}/languages/steps.c NAME steps_c FLAGS ${quiet})
add_mpi_program(${here}/languages/steps.cpp NAME steps_cpp FLAGS ${quiet})
add_mpi_program(${here}/languages/steps.F90 NAME steps_mpifh FLAGS -fallow-argument-mismatch -w)
add_mpi_program(${here}/languages/steps.F90 NAME steps_usempi FLAGS -DUSE_MPI -w)
add_mpi_program(${here}/languages/steps.F90 NAME steps_f08 FLAGS -DUSE_F08)

add_library(foreign_mpi SHARED ${here}/foreign/library.c)
add_executable(foreign_shared ${here}/foreign/main.c)
target_link_libraries(foreign_shared foreign_mpi)
set_target_properties(foreign_mpi foreign_shared PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs/foreign
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs/foreign)

add_library(failing_disk MODULE ${here}/preload/failing_disk.c)
target_compile_definitions(failing_disk PRIVATE _GNU_SOURCE)
set_target_properties(failing_disk PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs/preload)

add_mpi_program(${here}/callers/chains.c FAMILIES openmpi FLAGS -O2 -fno-ipa-icf)
add_mpi_program(${here}/callers/chains.c NAME chains_framed FAMILIES mpich FLAGS -O0)
add_mpi_program(${here}/callers/chains.f90 NAME chains_fortran FAMILIES openmpi FLAGS -O0)

include(${here}/openmp/programs.cmake)
