# Programs of two source files that are compiled with different flags.

if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  return()
endif()

# mixed_program(name runs|stops flag...) links main.cpp with other.cpp under the flags.
function(mixed_program name outcome)
  add_library(${name}_other OBJECT other.cpp)
  target_link_libraries(${name}_other PRIVATE graphonet::graphonet)
  target_compile_options(${name}_other PRIVATE ${ARGN})
  add_executable(${name})
  target_link_libraries(${name} PRIVATE mixed_main ${name}_other graphonet::graphonet)
  target_link_options(${name} PRIVATE -O2 ${lto})
  graphonet_add_test(mixed_flags/${name} ${name} bash ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${outcome}
                     $<TARGET_FILE:${name}>)
endfunction()

# Link-time optimisation sees both files at once, and so is the likeliest to fold the check away.
# With clang it needs a linker plug-in that may be missing.
set(lto $<$<CXX_COMPILER_ID:GNU>:-flto>)
add_library(mixed_main OBJECT main.cpp)
target_link_libraries(mixed_main PRIVATE graphonet::graphonet)
target_compile_options(mixed_main PRIVATE -march=x86-64 -mno-avx -O2 ${lto})

mixed_program(mixed_widths stops -march=x86-64-v3 -O2 ${lto})
mixed_program(mixed_harmless runs -march=x86-64-v2 -mno-avx -O0)
