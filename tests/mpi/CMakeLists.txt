# One program, whose ranks all run every case.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
graphonet_test_program(mpi ${sources})
target_link_libraries(mpi_tests PRIVATE graphonet::mpi)
foreach(ranks 1 2 3)
  graphonet_add_test(mpi/${ranks} mpi_tests bash ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${ranks}
                     $<TARGET_FILE:mpi_tests>)
  # Beside a busy test, each of the ranks' many meetings would wait for a slice of time.
  set_tests_properties(mpi/${ranks} PROPERTIES RUN_SERIAL ON)
endforeach()
