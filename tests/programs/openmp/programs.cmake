# GCC and Clang call the runtime in different ways, so the scenarios are built by both.
set(folder ${CMAKE_CURRENT_LIST_DIR})
set(output ${PROJECT_BINARY_DIR}/programs/openmp)
file(MAKE_DIRECTORY ${output})
set(programs "")
foreach(compiler gcc clang)
  find_program(OPENMP_${compiler} ${compiler})
  foreach(source ${folder}/constructs.c ${PROJECT_SOURCE_DIR}/examples/tasks/cholesky.c
                 ${PROJECT_SOURCE_DIR}/bench/openmp/grains.c)
    get_filename_component(name ${source} NAME_WE)
    if(OPENMP_${compiler} AND OMPT_INCLUDE_DIR)
      add_custom_command(OUTPUT ${output}/${name}_${compiler} DEPENDS ${source}
        COMMAND ${OPENMP_${compiler}} -g -O1 -fno-optimize-sibling-calls -fopenmp ${source}
                -o ${output}/${name}_${compiler} -lm VERBATIM)
      list(APPEND programs ${output}/${name}_${compiler})
    endif()
  endforeach()
endforeach()
add_library(rival_tool MODULE ${folder}/rival.c)
set_target_properties(rival_tool PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${output})
add_mpi_program(${folder}/constructs.c NAME hybrid FAMILIES openmpi FLAGS -fopenmp -DWITH_MPI)
add_custom_target(programs_openmp ALL DEPENDS ${programs} rival_tool program_hybrid)
