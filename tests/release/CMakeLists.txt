# record.cpp is built only by record.sh, and program.cpp by the stage `alone` of .ci/run.

graphonet_test_suite(release ${CMAKE_CURRENT_SOURCE_DIR}/pinned.cpp)
