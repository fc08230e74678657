# Every source file in this folder goes into the one program `fuzz`, which run.sh builds and runs.

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(fuzz EXCLUDE_FROM_ALL ${sources})
  set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_include_directories(fuzz PRIVATE ..)
  target_compile_definitions(fuzz PRIVATE _GLIBCXX_ASSERTIONS)
  target_compile_options(fuzz PRIVATE ${sanitizers})
  target_link_options(fuzz PRIVATE ${sanitizers})
  target_link_libraries(fuzz PRIVATE graphonet_available)
endif()
