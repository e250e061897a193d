# Every C program here is built for each MPI.
file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
foreach(source IN LISTS sources)
  add_mpi_program(${source})
endforeach()
