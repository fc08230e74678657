# graphonet::c, the C interface as a static library that is built inside the project that uses it.
# Both the source tree and the installed package read this file.

# Defines the library `target`. What links to it gets the headers under `include`, but none of the
# flags of C++.
function(graphonet_define_c target include)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${target}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT "#include <graphonet/c/implementation.hpp>\n")
  add_library(${target} STATIC EXCLUDE_FROM_ALL ${source})
  target_include_directories(${target} PUBLIC ${include})
  target_link_libraries(${target} PRIVATE graphonet::models)
  # This comes after the project's own flags, which may turn exceptions off.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-fexceptions -frtti>)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)
endfunction()
