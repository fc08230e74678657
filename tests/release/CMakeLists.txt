# record.cpp is built only by record.sh.

graphonet_test_suite(release ${CMAKE_CURRENT_SOURCE_DIR}/pinned.cpp)
