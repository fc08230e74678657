# Settings for our own tests, examples and benchmarks. None of them reaches a user's target.

option(GRAPHONET_NATIVE "Build tests, examples and benchmarks for this machine's processor" ON)
option(GRAPHONET_USE_COMPILED "Link tests and examples to a compiled library" ON)
set(GRAPHONET_LIBRARY_FLAGS "" CACHE STRING "Further flags for that library, and for what runs long")
set(GRAPHONET_OPTIMIZED_SUITES "" CACHE STRING "Which suites of tests get those flags")
option(GRAPHONET_SANITIZE "Build our programs with the address and undefined sanitizers" OFF)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Options structs are meant to be filled in part, and g++ warns falsely of Eigen's AVX-512 code.
add_library(graphonet_flags INTERFACE)
target_compile_options(
  graphonet_flags INTERFACE -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
                            $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
# Before version 13 it says the same of its own AVX-512 intrinsics (GCC bug 105593).
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  target_compile_options(graphonet_flags INTERFACE -Wno-uninitialized)
endif()
if(GRAPHONET_NATIVE)
  include(CheckCXXCompilerFlag)
  check_cxx_compiler_flag(-march=native GRAPHONET_HAS_NATIVE)
  target_compile_options(graphonet_flags INTERFACE $<$<BOOL:${GRAPHONET_HAS_NATIVE}>:-march=native>)
endif()

# The library with whichever of its components, but for MPI, exist here.
add_library(graphonet_available INTERFACE)
target_link_libraries(
  graphonet_available INTERFACE graphonet_flags graphonet::graphonet
                                $<TARGET_NAME_IF_EXISTS:graphonet::spectral>
                                $<TARGET_NAME_IF_EXISTS:graphonet::io>)
if(GRAPHONET_SANITIZE)
  # Those left out guard every use of a pointer, which is slow to compile. The address sanitizer
  # still reports a use that reaches bad memory.
  set(sanitizers -fsanitize=address,undefined -fno-sanitize=null,object-size,pointer-overflow,vptr
                 -fno-sanitize-recover=all)
  target_compile_options(graphonet_available INTERFACE ${sanitizers})
  target_link_options(graphonet_available INTERFACE ${sanitizers})
endif()

# Precompiles the headers that follow `library`, with its flags. Other targets take them with
# target_precompile_headers(other REUSE_FROM name).
function(graphonet_precompile name library)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "\n")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/empty.cpp)
  target_link_libraries(${name} PRIVATE ${library})
  target_precompile_headers(${name} PRIVATE ${ARGN})
endfunction()

# graphonet_library is what programs link, and graphonet_pch is the header that they share. The
# compiled library is one of our own, so that graphonet::compiled takes none of our flags.
add_library(graphonet_library INTERFACE)
target_link_libraries(graphonet_library INTERFACE graphonet_available)
if(GRAPHONET_USE_COMPILED)
  graphonet_define_compiled(graphonet_compiled_here ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(graphonet_compiled_here PRIVATE graphonet_available)
  target_compile_options(graphonet_compiled_here PRIVATE ${GRAPHONET_LIBRARY_FLAGS})
  if(GRAPHONET_LIBRARY_FLAGS) # These hold no kernels, and are the slowest to optimise.
    foreach(unit analysis data io tasks)
      set_source_files_properties(${PROJECT_BINARY_DIR}/graphonet_compiled_here/${unit}.cpp
                                  PROPERTIES COMPILE_OPTIONS -O1)
    endforeach()
  endif()
  target_link_libraries(graphonet_library INTERFACE graphonet_compiled_here)
  graphonet_precompile(graphonet_pch graphonet_library <graphonet/graphonet.hpp>)
else()
  graphonet_precompile(graphonet_pch graphonet_library <Eigen/Core> <Eigen/SparseCore>)
endif()

# Gives `target` the precompiled header `pch`, or if it is `optimized` the library's flags, which
# that header was not made with.
function(graphonet_precompile_or_optimize target pch optimized)
  if(optimized AND GRAPHONET_LIBRARY_FLAGS)
    target_compile_options(${target} PRIVATE ${GRAPHONET_LIBRARY_FLAGS})
    set_target_properties(${target} PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
  else()
    target_precompile_headers(${target} REUSE_FROM ${pch})
  endif()
endfunction()
