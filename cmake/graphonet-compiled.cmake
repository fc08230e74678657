# graphonet::compiled, a static library that is built inside the project that uses it, and so under
# that project's flags. Both the source tree and the installed package read this file.
#
# Its units are made from the headers' GRAPHONET_COMPILE lines: see core/detail/compiled.hpp.

cmake_policy(VERSION 3.25)
set(GRAPHONET_COMPILED_SCALARS "float;double"
    CACHE STRING "Which of float and double graphonet::compiled holds")

# Sets `unit` to the unit that takes the lines of `header`, and `component` to what that needs. Each
# folder is a unit, but folders that instantiate the same parts of Eigen share one, and large parts
# have their own.
function(graphonet_unit_of header)
  string(REGEX MATCH "^[^/]*" unit ${header})
  set(component graphonet)
  if(header MATCHES "^graphon/(spectrum|usvt|block_histogram|detail/eigenpairs)")
    set(unit analysis)
    set(component spectral)
  elseif(header MATCHES "symmetric_eigen|complex_schur")
    set(unit analysis)
  elseif(unit MATCHES "^(core|graph|shift|graphon)$")
    set(unit graphs)
  elseif(header MATCHES "^nn/layers/")
    set(unit layers)
  elseif(unit MATCHES "^(data|io|tasks)$")
    set(component io)
  elseif(unit STREQUAL "mpi")
    set(component mpi)
  endif()
  return(PROPAGATE unit component)
endfunction()

function(graphonet_add_compiled_target target)
  add_library(${target} STATIC EXCLUDE_FROM_ALL)
  target_link_libraries(${target} PUBLIC graphonet::graphonet)
  target_compile_definitions(${target} PUBLIC GRAPHONET_COMPILED)
  foreach(scalar IN LISTS GRAPHONET_COMPILED_SCALARS)
    if(NOT scalar MATCHES "^(float|double)$")
      message(FATAL_ERROR "GRAPHONET_COMPILED_SCALARS holds '${scalar}', not float or double")
    endif()
    string(TOUPPER ${scalar} scalar)
    target_compile_definitions(${target} PUBLIC GRAPHONET_COMPILED_${scalar})
  endforeach()
  # Each target that links the library precompiles the headers anew, since its flags may differ.
  # io.hpp adds seconds to each source file, so it is only for a target that names graphonet::io.
  set(is_cxx $<COMPILE_LANGUAGE:CXX>)
  set(names_io $<IN_LIST:graphonet::io,$<TARGET_PROPERTY:LINK_LIBRARIES>>)
  target_precompile_headers(
    ${target} PUBLIC "$<${is_cxx}:<graphonet/graphonet.hpp$<ANGLE-R>>"
    INTERFACE "$<$<AND:${is_cxx},${names_io}>:<graphonet/io.hpp$<ANGLE-R>>")
  # A unity build would put the headers of one unit after the instantiations of another.
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
endfunction()

# Defines the library `target` from the headers under `include`, for the components that exist.
function(graphonet_define_compiled target include)
  graphonet_add_compiled_target(${target})
  get_target_property(folder ${target} BINARY_DIR)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${include}/graphonet
       ${include}/graphonet/*.hpp)
  set(units "")
  set(components "")
  foreach(header IN LISTS headers)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${include}/graphonet/${header})
    file(STRINGS ${include}/graphonet/${header} lines ENCODING UTF-8 REGEX "^GRAPHONET_COMPILE")
    graphonet_unit_of(${header})
    if(lines AND TARGET graphonet::${component})
      if(NOT unit IN_LIST units)
        list(APPEND units ${unit})
        set(includes_${unit} "")
        set(lines_${unit} "")
      endif()
      list(APPEND components graphonet::${component})
      list(JOIN lines "\n" lines)
      string(APPEND includes_${unit} "#include <graphonet/${header}>\n")
      string(APPEND lines_${unit} "${lines}\n")
    endif()
  endforeach()
  list(REMOVE_DUPLICATES components)
  target_link_libraries(${target} PRIVATE ${components})
  foreach(unit IN LISTS units)
    set(source ${folder}/${target}/${unit}.cpp)
    file(CONFIGURE OUTPUT ${source} @ONLY CONTENT
"#include <graphonet/core/detail/compiled.hpp>
#undef GRAPHONET_NEEDS_BODIES
#define GRAPHONET_NEEDS_BODIES 1
${includes_${unit}}
#undef GRAPHONET_EXTERN
#define GRAPHONET_EXTERN
${lines_${unit}}")
    target_sources(${target} PRIVATE ${source})
  endforeach()
endfunction()
