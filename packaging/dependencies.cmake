# CPack reads this for each package. Left to itself, it would make the .deb depend on every MPI that
# the build can record, so only the tool's own libraries are asked for.
if(CPACK_GENERATOR STREQUAL "DEB")
  set(folder ${CPACK_RANKTRACE_BUILD}/packaging)
  file(WRITE ${folder}/debian/control "")
  execute_process(COMMAND dpkg-shlibdeps -O ${CPACK_RANKTRACE_BUILD}/bin/ranktrace
                  WORKING_DIRECTORY ${folder} OUTPUT_VARIABLE found ERROR_VARIABLE said)
  if(NOT found MATCHES "shlibs:Depends=([^\n]+)")
    message(FATAL_ERROR "A .deb needs libraries that come from Debian's packages:\n${said}")
  endif()
  set(CPACK_DEBIAN_PACKAGE_DEPENDS ${CMAKE_MATCH_1})
endif()
