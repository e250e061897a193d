# CPack runs this on the files of each package, before it packs them.
set(tree ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})

# CPack strips only what CMake itself has linked, and the MPIs' own wrappers link these.
file(GLOB linked ${tree}/lib/ranktrace/probe-* ${tree}/lib/ranktrace/gauge-*
     ${tree}/lib/ranktrace/transport-*)
if(linked AND CPACK_RANKTRACE_STRIP)
  execute_process(COMMAND ${CPACK_RANKTRACE_STRIP} --strip-unneeded ${linked})
endif()

if(CPACK_GENERATOR STREQUAL "DEB")
  file(GLOB pages ${tree}/share/man/man1/*.1)
  execute_process(COMMAND gzip -9n ${pages})
endif()
