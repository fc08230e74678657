# What each component needs, and how to find it. Both the source tree and the installed package
# read this file.

set(graphonet_components graphonet spectral io mpi)
set(graphonet_graphonet_needs Eigen3::Eigen)
set(graphonet_spectral_needs Spectra::Spectra)
set(graphonet_io_needs nlohmann_json::nlohmann_json libzip::zip)
set(graphonet_mpi_needs MPI::MPI_CXX)

# Looks for the package that defines `target`, unless the target exists already.
function(graphonet_find target)
  if(TARGET ${target})
    return()
  endif()
  string(REGEX REPLACE "::.*" "" package ${target})
  if(package STREQUAL "libzip")
    # Debian's libzip-config.cmake stops CMake unless libzip's programs are installed too.
    list(PREPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
    find_package(libzip MODULE QUIET)
  elseif(package STREQUAL "ZLIB")
    find_package(ZLIB MODULE QUIET)
  elseif(package MATCHES "^(MPI|OpenMP)$")
    find_package(${package} QUIET COMPONENTS CXX)
  else()
    # No version is asked for, since Eigen's own check accepts 3.4 or 5, but never both.
    find_package(${package} CONFIG QUIET)
  endif()
  if(package STREQUAL "Eigen3" AND Eigen3_FOUND AND Eigen3_VERSION VERSION_LESS 3.4)
    message(FATAL_ERROR "graphonet needs Eigen 3.4 or later, but ${Eigen3_DIR} has "
                        "${Eigen3_VERSION}; point Eigen3_DIR at another")
  endif()
endfunction()

# Sets graphonet_found to the targets that `component` links, graphonet_definitions to the macros
# that turn their use on, and graphonet_missing to the targets that it needs in vain.
function(graphonet_find_component component)
  set(graphonet_found "")
  set(graphonet_missing "")
  set(optional "")
  if(component STREQUAL "graphonet")
    set(optional OpenMP::OpenMP_CXX)
  elseif(component STREQUAL "io")
    set(optional ZLIB::ZLIB)
  endif()
  foreach(target IN LISTS graphonet_${component}_needs optional)
    graphonet_find(${target})
    if(TARGET ${target})
      list(APPEND graphonet_found ${target})
    elseif(NOT target STREQUAL optional)
      list(APPEND graphonet_missing ${target})
    endif()
  endforeach()
  set(graphonet_definitions "" PARENT_SCOPE)
  if(graphonet_found MATCHES ZLIB)
    set(graphonet_definitions GRAPHONET_ZLIB PARENT_SCOPE)
  endif()
  set(graphonet_found "${graphonet_found}" PARENT_SCOPE)
  set(graphonet_missing "${graphonet_missing}" PARENT_SCOPE)
endfunction()
