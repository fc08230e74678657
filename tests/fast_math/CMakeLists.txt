# A program of its own, since the flag must reach all of it. It misbehaves only when optimised.

add_executable(fast_math_tests bad_numbers.cpp)
target_link_libraries(fast_math_tests PRIVATE graphonet::graphonet)
target_compile_options(fast_math_tests PRIVATE -O1 -ffast-math
                                               $<$<CXX_COMPILER_ID:Clang>:-Wno-nan-infinity-disabled>)
graphonet_add_test(fast_math fast_math_tests fast_math_tests)
