# `ranktrace record` finds the package beside the recorder, in the build tree as when installed.
foreach(file pyproject.toml ranktrace/__init__.py ranktrace/_recorder.py ranktrace/py.typed)
  configure_file(${file} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/python/${file} COPYONLY)
  get_filename_component(folder ${file} DIRECTORY)
  install(FILES ${file} DESTINATION lib/ranktrace/python/${folder})
endforeach()
