# The first C++ block of each tutorial is a program, and its first text block what that prints.

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/tutorial-*.md)
foreach(page IN LISTS pages ITEMS ${PROJECT_SOURCE_DIR}/docs/deep-networks.md)
  get_filename_component(name ${page} NAME_WE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
  file(READ ${page} text)
  string(FIND "${text}" "```cpp\n" start)
  math(EXPR start "${start} + 7")
  string(SUBSTRING "${text}" ${start} -1 text)
  string(FIND "${text}" "```" length)
  string(SUBSTRING "${text}" 0 ${length} code)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "@code@" @ONLY)

  add_executable(${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE graphonet_library)
  graphonet_precompile_or_optimize(${name} graphonet_pch OFF)
  graphonet_add_test(tutorials/${name} ${name} bash ${CMAKE_CURRENT_SOURCE_DIR}/compare.sh
                     $<TARGET_FILE:${name}> ${page})
endforeach()

if(TARGET fit AND TARGET predict)
  graphonet_add_test(tutorials/same_bytes "tutorial-own-files;fit;predict" bash
                     ${CMAKE_CURRENT_SOURCE_DIR}/same_bytes.sh $<TARGET_FILE:tutorial-own-files>)
endif()
