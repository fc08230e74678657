# The first block of code in each tutorial is a program, and its first text block what that prints.

function(add_page_program page language)
  get_filename_component(name ${page} NAME_WE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
  file(READ ${page} text)
  string(REGEX MATCH "```${language}\n([^`]*)```" block "${text}")
  set(code "${CMAKE_MATCH_1}")
  file(CONFIGURE OUTPUT ${name}.${language} CONTENT "@code@" @ONLY)

  add_executable(${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.${language})
  if(language STREQUAL "c")
    target_link_libraries(${name} PRIVATE graphonet_c_here)
    target_compile_options(${name} PRIVATE -std=c99 -Wall -Wextra -Wpedantic)
  else()
    target_link_libraries(${name} PRIVATE graphonet_library)
    graphonet_precompile_or_optimize(${name} graphonet_pch OFF)
  endif()
  graphonet_add_test(tutorials/${name} ${name} bash ${CMAKE_CURRENT_SOURCE_DIR}/compare.sh
                     $<TARGET_FILE:${name}> ${page})
endfunction()

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/tutorial-*.md)
foreach(page IN LISTS pages ITEMS ${PROJECT_SOURCE_DIR}/docs/deep-networks.md)
  add_page_program(${page} cpp)
endforeach()
add_page_program(${PROJECT_SOURCE_DIR}/docs/embedding.md c)

if(TARGET fit AND TARGET predict)
  graphonet_add_test(tutorials/same_bytes "tutorial-own-files;fit;predict" bash
                     ${CMAKE_CURRENT_SOURCE_DIR}/same_bytes.sh $<TARGET_FILE:tutorial-own-files>)
endif()
