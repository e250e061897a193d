file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS sources)
  add_mpi_program(${source} FLAGS -lm)
endforeach()
