# The source files of each folder are one test program, unless it has a CMakeLists.txt of its own.

graphonet_require(Catch2::Catch2)

add_library(graphonet_test_support INTERFACE)
target_include_directories(graphonet_test_support INTERFACE . ${PROJECT_SOURCE_DIR}/examples)
target_compile_definitions(graphonet_test_support
                           INTERFACE GRAPHONET_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(graphonet_test_support INTERFACE graphonet_library Catch2::Catch2)
graphonet_precompile(graphonet_test_pch graphonet_test_support <graphonet/graphonet.hpp>
                     <filesystem> <fstream> <mutex> <support/catch.hpp>)

add_library(graphonet_test_main STATIC support/main.cpp)
target_include_directories(graphonet_test_main PRIVATE .)
target_link_libraries(graphonet_test_main PRIVATE Catch2::Catch2)
target_compile_options(graphonet_test_main PRIVATE -O0)

# graphonet_test_program(name source...) builds the sources, as one unit, into the program
# `name`_tests. It gets Catch2's main unless a source defines another.
function(graphonet_test_program name)
  add_executable(${name}_tests ${ARGN})
  target_link_libraries(${name}_tests PRIVATE graphonet_test_support graphonet_test_main)
  set(optimized OFF)
  if(name IN_LIST GRAPHONET_OPTIMIZED_SUITES)
    set(optimized ON)
  endif()
  graphonet_precompile_or_optimize(${name}_tests graphonet_test_pch ${optimized})
  set_target_properties(${name}_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# graphonet_add_test(name targets command...) adds a test that counts as skipped if it exits with 77.
# The `targets` that it runs are its labels, by which run.sh builds them. Tests run side by side on
# more threads and ranks than there are cores, so neither may spin.
function(graphonet_add_test name targets)
  add_test(NAME ${name} COMMAND ${ARGN})
  set(environment OMP_WAIT_POLICY=passive OMPI_MCA_rmaps_base_oversubscribe=1
                  OMPI_MCA_mpi_yield_when_idle=1 OMPI_ALLOW_RUN_AS_ROOT=1
                  OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900 LABELS "${targets}"
                                          ENVIRONMENT "${environment}")
endfunction()

# graphonet_test_suite(name source...) builds the program, and adds the test `name` and, if a case
# is tagged [.data], the test `name`.data.
function(graphonet_test_suite name)
  graphonet_test_program(${name} ${ARGN})
  set(run bash ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/support/run_cases.sh $<TARGET_FILE:${name}_tests>)
  graphonet_add_test(${name} ${name}_tests ${run})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  foreach(source IN LISTS ARGN)
    file(STRINGS ${source} tagged REGEX "\\[\\.data\\]")
    if(tagged)
      graphonet_add_test(${name}.data ${name}_tests ${run} [data])
      break()
    endif()
  endforeach()
endfunction()

# As graphonet::c, but on the library that is compiled already.
graphonet_define_c(graphonet_c_here ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(graphonet_c_here PRIVATE graphonet_library)
graphonet_precompile_or_optimize(graphonet_c_here graphonet_pch OFF)
set_target_properties(graphonet_c_here PROPERTIES POSITION_INDEPENDENT_CODE OFF)

file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
list(REMOVE_ITEM folders support checks consumer portability)
if(NOT TARGET graphonet::mpi)
  list(REMOVE_ITEM folders mpi)
endif()
foreach(folder IN LISTS folders)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  elseif(sources)
    graphonet_test_suite(${folder} ${sources})
  endif()
endforeach()
target_link_libraries(examples_tests PRIVATE graphonet_example_support)
target_link_libraries(io_tests PRIVATE graphonet_c_here)
target_link_libraries(tasks_tests PRIVATE graphonet_c_here)
