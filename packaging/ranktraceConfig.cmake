# find_package(ranktrace) gives the target ranktrace::ranktrace, for ranktrace.h and the Score-P
# headers, and ranktrace_FORTRAN_MODULE, the source file to add to a Fortran program.
get_filename_component(ranktrace_INCLUDE_DIR "${CMAKE_CURRENT_LIST_DIR}/../../../include" ABSOLUTE)
set(ranktrace_FORTRAN_MODULE "${ranktrace_INCLUDE_DIR}/ranktrace.f90")

if(NOT TARGET ranktrace::ranktrace)
  add_library(ranktrace::ranktrace INTERFACE IMPORTED)
  set_target_properties(ranktrace::ranktrace PROPERTIES
                        INTERFACE_INCLUDE_DIRECTORIES "${ranktrace_INCLUDE_DIR}"
                        INTERFACE_LINK_LIBRARIES "${CMAKE_DL_LIBS}")
endif()
