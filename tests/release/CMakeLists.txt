# The programs that record fixtures are built only with their releases' headers.

graphonet_test_suite(release ${CMAKE_CURRENT_SOURCE_DIR}/pinned.cpp)
