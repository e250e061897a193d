require_library(CMOCKA cmocka libcmocka-dev)

# unit/test_NAME.c is one cmocka program; the other C files there are shared by all of them.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
file(GLOB unit_support CONFIGURE_DEPENDS unit/*.c)
list(FILTER unit_support EXCLUDE REGEX "/test_[^/]*$")
add_library(unit_support STATIC ${unit_support})
target_link_libraries(unit_support PUBLIC view replay formats keeper PkgConfig::CMOCKA)
foreach(source IN LISTS unit_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE unit_support)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME unit.${name} COMMAND ${name})
  set_tests_properties(unit.${name} PROPERTIES LABELS unit TIMEOUT 120)
endforeach()

if(RANKTRACE_SANITIZE)
  return()
endif()

include(programs/programs.cmake)

# system/test_NAME.py drives the built tool. Debian's own Python has the otf2 and mpi4py modules.
find_program(RANKTRACE_PYTHON python3 HINTS /usr/bin REQUIRED)
file(GLOB system_tests CONFIGURE_DEPENDS system/test_*.py)
foreach(source IN LISTS system_tests)
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME system.${name} COMMAND ${RANKTRACE_PYTHON} -B -m pytest -q ${source}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(system.${name} PROPERTIES LABELS system TIMEOUT 600
                       ENVIRONMENT RANKTRACE_BUILD=${PROJECT_BINARY_DIR})
endforeach()

# browser/all.js drives the viewer's page in Chromium, after `npm ci` has installed Playwright.
add_test(NAME browser.viewer COMMAND node tests/browser/all.js
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(browser.viewer PROPERTIES LABELS browser TIMEOUT 600
                     ENVIRONMENT RANKTRACE_BUILD=${PROJECT_BINARY_DIR})

# The longest start first, so that none runs alone at the end.
set_tests_properties(browser.viewer system.test_nodes system.test_endings PROPERTIES COST 100)
