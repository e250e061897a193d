# Compiles the files of web/ into the view layer (src/view/assets.h). Included, it adds the rule;
# the rule runs it again as a script.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  set(web ${PROJECT_SOURCE_DIR}/web)
  file(GLOB_RECURSE web_files CONFIGURE_DEPENDS ${web}/*.html ${web}/*.css ${web}/*.js ${web}/*.svg)
  list(FILTER web_files EXCLUDE REGEX "/web/node_modules/|\\.config\\.js$")
  add_custom_command(OUTPUT ${GENERATED}/assets.c VERBATIM
    COMMAND ${CMAKE_COMMAND} -DWEB=${web} "-DFILES=${web_files}" -DOUTPUT=${GENERATED}/assets.c
            -P ${CMAKE_CURRENT_LIST_FILE}
    DEPENDS ${web_files} ${CMAKE_CURRENT_LIST_FILE}
    COMMENT "Embedding web/")
  target_sources(view PRIVATE ${GENERATED}/assets.c)
  return()
endif()

set(rows "")
foreach(path IN LISTS FILES)
  file(RELATIVE_PATH name ${WEB} ${path})
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND rows "    {\"${name}\", \"${bytes}\"},\n")
endforeach()
file(WRITE ${OUTPUT}
     "#include \"view/assets.h\"\n\nconst struct asset assets[] = {\n${rows}    {0},\n};\n")
