# Generating while configuring lets the linters see the result without a build.
set(table ${PROJECT_SOURCE_DIR}/src/store/mpi_calls.txt)
set(generator ${CMAKE_CURRENT_LIST_DIR}/MpiTable.cmake)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table} ${generator})
execute_process(COMMAND ${CMAKE_COMMAND} -DTABLE=${table} -DOUT=${GENERATED} -P ${generator}
                RESULT_VARIABLE failed)
if(failed)
  message(FATAL_ERROR "Cannot generate the MPI wrappers from ${table}")
endif()
