file(GLOB sources CONFIGURE_DEPENDS programs/*.c)
foreach(source IN LISTS sources)
  add_mpi_program(${source} FLAGS -O2)
endforeach()
