# Every source file in this folder is a program.

file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(TRANSFORM programs REPLACE "[.]cpp$" "")
if(NOT GRAPHONET_BUILD_EXAMPLES)
  set(programs "")
elseif(GRAPHONET_PROGRAMS)
  set(programs ${GRAPHONET_PROGRAMS})
endif()
if(NOT TARGET graphonet::mpi)
  list(REMOVE_ITEM programs distributed)
endif()

if(GRAPHONET_BUILD_TESTS OR NOT programs STREQUAL "quickstart")
  graphonet_require(CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
  file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
  add_library(graphonet_example_support STATIC ${sources})
  target_include_directories(graphonet_example_support PUBLIC . ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(
    graphonet_example_support
    PUBLIC fmt::fmt nlohmann_json::nlohmann_json
    PRIVATE graphonet_flags CLI11::CLI11 $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
  # At -O3, g++ 12 sees an overflow in fmt 9 that a check of the size before it rules out.
  target_compile_options(graphonet_example_support
                         INTERFACE $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow>)
  # Nothing here runs often enough to repay the optimiser's time.
  target_compile_options(graphonet_example_support PRIVATE -O0)
  set_target_properties(graphonet_example_support PROPERTIES UNITY_BUILD ON
                                                             UNITY_BUILD_BATCH_SIZE 0)
endif()

foreach(program IN LISTS programs)
  add_executable(${program} ${program}.cpp)
  if(NOT program STREQUAL "quickstart")
    target_link_libraries(${program} PRIVATE graphonet_example_support)
  endif()
  if(program STREQUAL "distributed")
    target_link_libraries(${program} PRIVATE graphonet::mpi)
  endif()
  if(GRAPHONET_PROGRAMS)
    # One program does not repay a library. It is one unit, whose optimisation this spreads over the
    # cores.
    target_link_libraries(${program} PRIVATE graphonet_available)
    target_link_options(${program} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-flto=auto>)
    target_compile_options(${program} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-flto>)
  else()
    target_link_libraries(${program} PRIVATE graphonet_library)
    string(COMPARE EQUAL ${program} flocking has_simulator)
    graphonet_precompile_or_optimize(${program} graphonet_pch ${has_simulator})
  endif()
endforeach()
