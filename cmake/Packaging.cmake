# What an installation has besides programs, and its packages. No file names the prefix, so that it
# can be moved.
include(CMakePackageConfigHelpers)
set(templates ${PROJECT_SOURCE_DIR}/packaging)
set(made ${PROJECT_BINARY_DIR}/packaging)

configure_file(${templates}/ranktrace.pc.in ${made}/ranktrace.pc @ONLY)
configure_file(${templates}/modulefile.in ${made}/modulefile @ONLY)
write_basic_package_version_file(${made}/ranktraceConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES ${made}/ranktrace.pc DESTINATION share/pkgconfig)
install(FILES ${made}/modulefile DESTINATION share/modulefiles/ranktrace RENAME ${PROJECT_VERSION})
install(FILES ${templates}/ranktraceConfig.cmake ${made}/ranktraceConfigVersion.cmake
        DESTINATION share/cmake/ranktrace)
install(FILES ${templates}/completion.bash DESTINATION share/bash-completion/completions
        RENAME ranktrace)
install(FILES README.md CONTRIBUTING.md DESTINATION share/doc/ranktrace)
install(DIRECTORY docs examples DESTINATION share/doc/ranktrace
        PATTERN CMakeLists.txt EXCLUDE PATTERN __pycache__ EXCLUDE)

add_custom_command(OUTPUT ${made}/man1/ranktrace.1
  DEPENDS ${templates}/manual.awk ${PROJECT_SOURCE_DIR}/docs/commands.md
  COMMAND ${CMAKE_COMMAND} -E make_directory ${made}/man1
  COMMAND awk -v folder=${made}/man1 -v version=${PROJECT_VERSION} -f ${templates}/manual.awk
          ${PROJECT_SOURCE_DIR}/docs/commands.md
  VERBATIM)
add_custom_target(manual ALL DEPENDS ${made}/man1/ranktrace.1)
install(DIRECTORY ${made}/man1 DESTINATION share/man)

# Libraries from a module or a prefix of the user's are then found without LD_LIBRARY_PATH.
set_target_properties(ranktrace PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

set(CPACK_GENERATOR TGZ)
find_program(SHLIBDEPS dpkg-shlibdeps)
if(SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_CONTACT "The ranktrace project" CACHE STRING
    "The maintainer that a .deb names, as NAME <ADDRESS>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "records MPI jobs and says why they are slow or stuck")
string(CONCAT CPACK_PACKAGE_DESCRIPTION
       "ranktrace records an unmodified MPI job, analyses the trace, shows it in a\n"
       "browser and predicts the run on other networks.")
set(CPACK_PACKAGE_FILE_NAME ranktrace-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "openmpi-bin | mpich")
set(CPACK_PROJECT_CONFIG_FILE ${templates}/dependencies.cmake)
set(CPACK_PRE_BUILD_SCRIPTS ${templates}/finish.cmake)
set(CPACK_RANKTRACE_STRIP ${CMAKE_STRIP})
set(CPACK_RANKTRACE_BUILD ${PROJECT_BINARY_DIR})
include(CPack)
