cmake_minimum_required(VERSION 3.25)
project(
  graphonet
  VERSION 1.2.0
  DESCRIPTION "Graph neural networks on growing graphs, header-only on Eigen"
  LANGUAGES CXX)

option(GRAPHONET_BUILD_TESTS "Build the tests" OFF)
option(GRAPHONET_BUILD_EXAMPLES "Build the example programs" OFF)
option(GRAPHONET_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(GRAPHONET_INSTALL "Add rules to install and package the library" ${PROJECT_IS_TOP_LEVEL})
set(GRAPHONET_COMPONENTS ""
    CACHE STRING "Which of spectral, models, c, io and mpi must exist; their dependencies may be downloaded")
set(GRAPHONET_PROGRAMS "" CACHE STRING "Which example programs to build; empty for all")

include(GNUInstallDirs)
include(cmake/graphonet-components.cmake)
include(cmake/graphonet-c.cmake)
include(cmake/graphonet-compiled.cmake)
include(cmake/fetch.cmake)

set(required graphonet ${GRAPHONET_COMPONENTS})
list(REMOVE_ITEM required compiled)
list(TRANSFORM required REPLACE "^c$" models)
if(GRAPHONET_BUILD_TESTS OR (GRAPHONET_BUILD_EXAMPLES AND NOT GRAPHONET_PROGRAMS))
  list(APPEND required spectral io)
endif()
foreach(component IN LISTS required)
  if(NOT component IN_LIST graphonet_components)
    message(FATAL_ERROR "graphonet has no component '${component}', only ${graphonet_components}")
  endif()
  graphonet_require(${graphonet_${component}_needs})
endforeach()

# The installed package looks for dependencies anew on its user's machine. So every component is
# exported, and none with what was found here.
foreach(component IN LISTS graphonet_components)
  add_library(graphonet_${component} INTERFACE)
  set_target_properties(graphonet_${component} PROPERTIES EXPORT_NAME ${component})
  if(NOT component STREQUAL "graphonet")
    target_link_libraries(graphonet_${component} INTERFACE graphonet_graphonet)
  endif()
  graphonet_find_component(${component})
  if(graphonet_missing)
    message(STATUS "graphonet::${component} is off: ${graphonet_missing} not found")
  else()
    target_link_libraries(graphonet_${component} INTERFACE "$<BUILD_INTERFACE:${graphonet_found}>")
    target_compile_definitions(graphonet_${component}
                               INTERFACE "$<BUILD_INTERFACE:${graphonet_definitions}>")
    add_library(graphonet::${component} ALIAS graphonet_${component})
  endif()
endforeach()
target_compile_features(graphonet_graphonet INTERFACE cxx_std_20)
target_include_directories(
  graphonet_graphonet INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
graphonet_define_compiled(graphonet_compiled ${PROJECT_SOURCE_DIR}/include)
add_library(graphonet::compiled ALIAS graphonet_compiled)
if(TARGET graphonet::models)
  graphonet_define_c(graphonet_c ${PROJECT_SOURCE_DIR}/include)
  add_library(graphonet::c ALIAS graphonet_c)
endif()

if(GRAPHONET_INSTALL)
  include(cmake/install.cmake)
endif()
if(GRAPHONET_BUILD_TESTS OR GRAPHONET_BUILD_EXAMPLES OR GRAPHONET_BUILD_BENCHMARKS)
  include(cmake/development.cmake)
endif()
if(GRAPHONET_BUILD_TESTS OR GRAPHONET_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(GRAPHONET_BUILD_TESTS)
  # A C compiler of another make would rename the C++ compiler's precompiled headers.
  set(pch_extension ${CMAKE_PCH_EXTENSION})
  enable_language(C)
  set(CMAKE_PCH_EXTENSION ${pch_extension})
  enable_testing()
  add_subdirectory(tests)
endif()
if(GRAPHONET_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
