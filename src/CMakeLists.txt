include_directories(${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
add_compile_definitions(_GNU_SOURCE)

# Each folder is one static library, made of every C file below it. Links follow the one direction
# that includes may take.
function(add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.c)
  if(NOT OTF2_FOUND)
    list(FILTER sources EXCLUDE REGEX "/formats/otf2/")
  endif()
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
endfunction()

add_layer(base PkgConfig::XXHASH Threads::Threads m)
target_include_directories(base INTERFACE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
target_compile_definitions(base INTERFACE _GNU_SOURCE)
add_layer(store base PkgConfig::ZSTD PkgConfig::DW ${CMAKE_DL_LIBS})
add_layer(keeper store)
add_layer(model store)
add_layer(analysis model)
add_layer(formats analysis PkgConfig::ZLIB PkgConfig::EXPAT PkgConfig::JANSSON)
if(OTF2_FOUND)
  target_link_libraries(formats INTERFACE PkgConfig::OTF2)
  target_include_directories(formats INTERFACE ${OTF2_INCLUDE_DIRS})
  include_directories(SYSTEM ${OTF2_INCLUDE_DIRS})
  add_compile_definitions(HAVE_OTF2)
  target_compile_definitions(formats INTERFACE HAVE_OTF2)
endif()
add_layer(replay analysis)
add_layer(view formats PkgConfig::MICROHTTPD)
include(${PROJECT_SOURCE_DIR}/cmake/EmbedWeb.cmake)

include(${PROJECT_SOURCE_DIR}/cmake/GenerateMpi.cmake)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(ranktrace ${cli_sources})
target_link_libraries(ranktrace PRIVATE view replay formats keeper PkgConfig::JANSSON)
string(JOIN " " families ${MPI_FAMILIES})
set_source_files_properties(${cli_sources} PROPERTIES COMPILE_DEFINITIONS
  "RANKTRACE_VERSION=\"${PROJECT_VERSION}\";RANKTRACE_MPI_FAMILIES=\"${families}\"")
list(TRANSFORM MPI_FAMILIES PREPEND HAVE_ OUTPUT_VARIABLE present)
set_property(SOURCE cli/features.c APPEND PROPERTY COMPILE_DEFINITIONS ${present})
install(TARGETS ranktrace RUNTIME DESTINATION bin)

# The public headers. The link lets the build tree serve as an installation.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ DESTINATION include)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)

if(RANKTRACE_FUZZ)
  add_executable(fuzz ${cli_sources} ${PROJECT_SOURCE_DIR}/tests/fuzz/fuzz.c)
  target_compile_definitions(fuzz PRIVATE main=ranktrace_main)
  target_link_libraries(fuzz PRIVATE $<TARGET_PROPERTY:ranktrace,LINK_LIBRARIES>)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer LINKER:--wrap=memory_limit)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/Transport.cmake)

if(MPI_FAMILIES AND NOT RANKTRACE_SANITIZE)
  include(${PROJECT_SOURCE_DIR}/cmake/Recorder.cmake)
endif()
