# A program of its own, since it takes the place of malloc. That needs glibc.

include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__GLIBC__ cstdlib GRAPHONET_HAS_GLIBC)
if(GRAPHONET_HAS_GLIBC)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  graphonet_test_suite(allocation ${sources})
  target_link_libraries(allocation_tests PRIVATE graphonet_c_here)
endif()
