file(GLOB sources CONFIGURE_DEPENDS programs/*.c)
foreach(source IN LISTS sources)
  add_mpi_program(${source} FLAGS -O2)
endforeach()

add_executable(visits programs/regions/visits.c)
target_include_directories(visits PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(visits PRIVATE -O2 -finstrument-functions)
set_target_properties(visits PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs)
