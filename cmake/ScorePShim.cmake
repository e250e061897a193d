# The stand-in for Score-P's compiler wrapper. Its folder is its own, so that it hides a real
# Score-P only from those who put it on their PATH.
set(shim lib/ranktrace/scorep)
configure_file(${PROJECT_SOURCE_DIR}/scripts/scorep ${PROJECT_BINARY_DIR}/${shim}/scorep COPYONLY)
foreach(wrapped score mpicc mpicxx mpic++ mpif77 mpif90 mpifort gcc g++ gfortran)
  file(CREATE_LINK scorep ${PROJECT_BINARY_DIR}/${shim}/scorep-${wrapped} SYMBOLIC)
endforeach()

add_library(scorep_fortran STATIC ${PROJECT_SOURCE_DIR}/include/scorep/SCOREP_User_Fortran.c)
set_target_properties(scorep_fortran PROPERTIES POSITION_INDEPENDENT_CODE ON
                      ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${shim})
install(DIRECTORY ${PROJECT_BINARY_DIR}/${shim} DESTINATION lib/ranktrace USE_SOURCE_PERMISSIONS)
