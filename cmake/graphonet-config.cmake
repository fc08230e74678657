# find_package(graphonet [COMPONENTS spectral io mpi compiled]) defines graphonet::graphonet, and the
# target of each component that is named and whose dependencies are found.

include(${CMAKE_CURRENT_LIST_DIR}/graphonet-components.cmake)

set(graphonet_named ${graphonet_FIND_COMPONENTS})
if("compiled" IN_LIST graphonet_named) # It holds these too, wherever they can be found.
  list(REMOVE_ITEM graphonet_named compiled)
  list(APPEND graphonet_named spectral io)
endif()
foreach(graphonet_component graphonet ${graphonet_named})
  if(NOT graphonet_component IN_LIST graphonet_components)
    set(graphonet_problem "there is no component '${graphonet_component}'")
  elseif(NOT TARGET graphonet::${graphonet_component})
    graphonet_find_component(${graphonet_component})
    set(graphonet_problem "graphonet::${graphonet_component} needs ${graphonet_missing}")
    if(NOT graphonet_missing)
      include(${CMAKE_CURRENT_LIST_DIR}/graphonet-${graphonet_component}-target.cmake)
      target_link_libraries(graphonet::${graphonet_component} INTERFACE ${graphonet_found})
      target_compile_definitions(graphonet::${graphonet_component}
                                 INTERFACE ${graphonet_definitions})
    endif()
  endif()

  if(TARGET graphonet::${graphonet_component})
    set(graphonet_${graphonet_component}_FOUND TRUE)
  elseif(graphonet_component STREQUAL "graphonet" OR graphonet_FIND_REQUIRED_${graphonet_component})
    set(graphonet_FOUND FALSE)
    set(graphonet_NOT_FOUND_MESSAGE "${graphonet_problem}")
    return()
  else()
    set(graphonet_${graphonet_component}_FOUND FALSE)
  endif()
endforeach()

# This comes last, since it covers the other components.
if("compiled" IN_LIST graphonet_FIND_COMPONENTS)
  if(NOT TARGET graphonet_compiled)
    include(${CMAKE_CURRENT_LIST_DIR}/graphonet-compiled.cmake)
    get_target_property(graphonet_include graphonet::graphonet INTERFACE_INCLUDE_DIRECTORIES)
    graphonet_define_compiled(graphonet_compiled ${graphonet_include})
    add_library(graphonet::compiled ALIAS graphonet_compiled)
  endif()
  set(graphonet_compiled_FOUND TRUE)
endif()
