# The target `checks`, which is not built by default: every header compiles on its own, and so does
# the code in the README and in docs/. Neither goes past the compiler's front end.

function(add_syntax_check name pch)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS -fsyntax-only)
  target_link_libraries(${name} PRIVATE graphonet_available graphonet_example_support
                                        $<TARGET_NAME_IF_EXISTS:graphonet::mpi>)
  target_precompile_headers(${name} REUSE_FROM ${pch})
  add_dependencies(checks ${name})
endfunction()

add_custom_target(checks)

file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include
     ${PROJECT_SOURCE_DIR}/include/*.hpp)
if(NOT TARGET graphonet::mpi)
  list(FILTER headers EXCLUDE REGEX "^graphonet/mpi")
endif()
set(units "")
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT ${header}.cpp CONTENT "#include <${header}>\n")
  list(APPEND units ${CMAKE_CURRENT_BINARY_DIR}/${header}.cpp)
endforeach()
add_syntax_check(check_headers graphonet_eigen_pch ${units})

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set(units "")
foreach(page IN LISTS pages)
  get_filename_component(name ${page} NAME)
  add_custom_command(
    OUTPUT ${name}.cpp
    COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/page_code.py ${page} ${name}.cpp
    DEPENDS ${page} page_code.py
    VERBATIM)
  list(APPEND units ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
endforeach()
add_syntax_check(check_pages graphonet_eigen_pch ${units})
# A page shows results that it does not go on to use.
target_compile_options(check_pages PRIVATE -w)
